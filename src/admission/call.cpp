#include "spillway/admission/call.hpp"

#include <algorithm>
#include <utility>

#include "shared.hpp"

namespace spillway::admission {
namespace {

Instant enforced_until(const CountedBreaker* breaker, Instant now) {
  return breaker && !breaker->settings().dry_run ? breaker->ready_at(now) : now;
}

}  // namespace

void Call::aim(const Guards& guards, overload::Priority priority, std::uint64_t caller) {
  guards_ = guards;
  place_.priority = priority;
  place_.caller = caller;
  queue_wait_ = {};
  sample_.reset();
  drill_ = started_ = false;
}

bool Call::breakers_allow(Instant at) const {
  return std::ranges::all_of(guards_.breakers, [&](const CountedBreaker* breaker) {
    return enforced_until(breaker, at) == at;
  });
}

Verdict Call::check_breakers(Instant now) const {
  Instant next_probe = now;
  for (CountedBreaker* breaker : guards_.breakers) {
    const Instant until = enforced_until(breaker, now);
    if (until > now) ++breaker->refusals;
    next_probe = std::max(next_probe, until);
  }
  if (next_probe == now) return {};
  return Verdict::refusal(http::Reason::breaker_open, next_probe - now);
}

Verdict Call::check_system() const {
  if (!guards_.system) return {};
  const std::optional<Duration> retry_after = guards_.system->shed(place_.priority);
  return retry_after ? Verdict::refusal(http::Reason::system_load, retry_after) : Verdict{};
}

Verdict Call::enter(Instant now, bool client_paced, Instant give_up) {
  if (!guards_.gate) return start(now);
  place_.client_paced = client_paced_ = client_paced;
  place_.give_up = give_up;
  entered_ = now;
  at_gate_ = true;
  guards_.gate->enter(place_, now);
  return read_place(now);
}

Verdict Call::poll(Instant now) {
  if (place_.state == overload::Place::State::waiting) guards_.gate->poll(place_, now);
  const Verdict verdict = check_breakers(now);  // one may have opened during the wait
  queue_wait_ = now - entered_;
  return verdict.kind == Verdict::Kind::refuse ? verdict : read_place(now);
}

Verdict Call::read_place(Instant now) {
  using State = overload::Place::State;
  if (place_.state == State::waiting) return Verdict::waiting(place_.check_at);
  if (place_.state != State::holding) {
    const bool full = place_.state == State::queue_full;
    return Verdict::refusal(full ? http::Reason::queue_full : http::Reason::queue_timeout,
                            place_.retry_after);
  }
  holds_slot_ = true;
  adaptive_ = guards_.gate->adaptive();
  return start(now);
}

// A probe's place is taken only here, when nothing else can refuse the call.
Verdict Call::start(Instant now) {
  started_ = true;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    CountedBreaker* breaker = guards_.breakers[i];
    if (!breaker) continue;
    if (breaker->ready_at(now) > now) ++breaker->refusals;  // a dry run
    passes_[i] = breaker->start_call(now);
  }
  in_system_ = guards_.system != nullptr;
  if (in_system_) guards_.system->call_started();
  return {};
}

// An adaptive gate also watches calls that are overdue, unless they go at their client's pace.
void Call::mark_as_drill(Instant now) {
  drill_ = true;
  if (holds_adaptive_slot()) guards_.gate->set_client_paced(place_, true, now);
}

void Call::keep_sample(const CallResult& result) {
  if (drill_) return;
  const bool failed =
      result.kind != CallResult::Kind::responded || result.status >= 500 || result.status == 429;
  if (sample_) {
    sample_->failed |= failed;
  } else if (result.kind != CallResult::Kind::not_connected) {  // that says nothing about load
    sample_ = {.latency = result.latency, .failed = failed, .abandoned = result.abandoned};
  }
}

void Call::tell_listeners(const CallResult& result, Instant now) {
  const bool responded = result.kind == CallResult::Kind::responded;
  const std::optional<unsigned> status = responded ? std::optional(result.status) : std::nullopt;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    if (guards_.breakers[i]) guards_.breakers[i]->record(passes_[i], status, result.latency, now);
  }
  leave_system();
}

void Call::set_client_paced(bool paced, Instant now) {
  client_paced_ = paced;
  guards_.gate->set_client_paced(place_, paced || (drill_ && adaptive_), now);
}

bool Call::crowds_out_others(Instant now) const {
  return guards_.gate->crowded_by_slow_clients(now);
}

void Call::release_slot(Instant now) {
  if (std::exchange(at_gate_, false)) guards_.gate->leave(place_, now, sample_);
  holds_slot_ = false;
}

void Call::end(Instant now) {
  release_slot(now);
  if (!std::exchange(started_, false)) return;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    if (guards_.breakers[i]) guards_.breakers[i]->release(passes_[i]);
  }
  leave_system();
}

void Call::leave_system() {
  if (!std::exchange(in_system_, false)) return;
  guards_.system->call_ended(sample_ ? std::optional(sample_->latency) : std::nullopt);
}

}  // namespace spillway::admission
