#include "spillway/admission/ticket.hpp"

#include "bindings.hpp"

namespace spillway::admission {
namespace {

bool refuses(const Verdict& verdict) {
  return verdict.kind == Verdict::Kind::refuse;
}

// Counts with no ceiling: a window that stopped at its limit would seem to have room now and then.
void count_for_yielding_limits(const BoundRoute& route, Instant now) {
  for (const BoundLimit* bound : route.yielding) {
    limit::Allowance unbounded = bound->allowance;
    unbounded.count = UINT64_MAX;
    bound->state->rate->charge(unbounded, 0, 1, now, now);
  }
}

}  // namespace

Ticket::Progress::Progress() = default;

Ticket::Ticket(overload::Waker& waker) : claims_(waker), call_(waker) {}

const routing::Description& Ticket::describe(const Policy& policy, const http::Head& request,
                                             const http::Address& peer) {
  policy.router().describe(request, peer, description_);
  policy_ = &policy;
  bindings_ = policy.bindings_.get();
  shared_ = bindings_->shared;
  rule_ = &policy.rules().routes[description_.route];
  route_ = &bindings_->routes[description_.route];
  request_ = &request;
  std::construct_at(&progress_);
  claims_.clear();
  if (!rule_->exempt) claims_.bind(*bindings_, description_);
  aim(rule_->upstream);
  return description_;
}

void Ticket::meter_only(std::uint64_t hits, Duration patience) {
  progress_.metered_only = true;
  claims_.keep_only_rates(hits, patience);
  call_.aim({}, rule_->priority, description_.caller);
}

Verdict Ticket::admit(Instant now, bool uploading) {
  progress_.uploading = uploading;
  if (!description_.problem.empty()) return Verdict::refusal(http::Reason::bad_request);
  if (description_.denied) return Verdict::refusal(http::Reason::denied);
  const Turn turn(*shared_, now);
  if (rule_->degraded && !progress_.metered_only)
    return refuse(Verdict::refusal(http::Reason::degraded), turn.now());
  if (shared_->watches_limits) sample_keys(turn.now());
  return arrive(turn.now());
}

Verdict Ticket::resume(Instant now) {
  if (progress_.stage == Stage::calling) return {};
  if (progress_.stage == Stage::refused) return progress_.refusal;
  const Turn turn(*shared_, now);
  if (progress_.stage == Stage::asking) return arrive(turn.now());
  if (progress_.stage == Stage::pausing && turn.now() < progress_.pause_until) {
    return Verdict::waiting(progress_.pause_until);
  }
  if (progress_.stage != Stage::at_gate) {
    const Verdict verdict = call_.check_breakers(turn.now());
    if (refuses(verdict)) return refuse(verdict, turn.now());
  }
  return proceed(turn.now());
}

Verdict Ticket::confirm(Instant now) {
  progress_.holds_charge = false;
  return resume(now);
}

Verdict Ticket::arrive(Instant now) {
  const Verdict rates = claims_.check_rates(now);
  if (claims_.has_stakes()) {
    if (const std::optional<Instant> until = claims_.consult_cluster(now)) {
      progress_.stage = Stage::asking;
      return Verdict::waiting(*until);
    }
  }
  if (progress_.holds_charge && !refuses(rates)) {
    progress_.stage = Stage::asking;
    claims_.promise_rates(now);
    claims_.note_quotas(now);
    return {};
  }
  return settle_arrival(rates, now);
}

// The rates are charged last, as they alone cannot be given back.
Verdict Ticket::settle_arrival(const Verdict& rates, Instant now) {
  Verdict verdict = refuses(rates) ? rates : call_.check_breakers(now);
  if (!refuses(verdict)) verdict = call_.check_system();

  if (refuses(verdict)) {
    refuse(verdict, now);
  } else {
    verdict = rates.kind == Verdict::Kind::wait ? pause(rates.until) : proceed(now);
  }
  if (!refuses(verdict)) {
    progress_.charged = true;
    claims_.charge_rates(now);
    count_for_yielding_limits(*route_, now);
    if (rule_->retry && !progress_.metered_only)
      route_->retry_budget->earn(rule_->retry->budget, now);
  }
  claims_.note_quotas(now);
  return verdict;
}

// The breakers have just been checked, unless it is at the gate.
Verdict Ticket::proceed(Instant now) {
  Verdict verdict;
  if (progress_.stage == Stage::at_gate) {
    verdict = call_.poll(now);
  } else {
    progress_.stage = Stage::at_bulkheads;
    verdict = claims_.take_seats(now);
    if (verdict.kind == Verdict::Kind::admit) {
      progress_.stage = Stage::at_gate;
      verdict = call_.enter(now, progress_.uploading, progress_.deadline);
    }
  }
  if (verdict.kind == Verdict::Kind::admit) return start_call(now);
  return refuses(verdict) ? refuse(verdict, now) : verdict;
}

Verdict Ticket::pause(Instant until) {
  progress_.stage = Stage::pausing;
  progress_.pause_until = until;
  return Verdict::waiting(until);
}

Verdict Ticket::start_call(Instant now) {
  progress_.stage = Stage::calling;
  ++progress_.calls;
  if (rule_->drill && !progress_.fell_back &&
      std::bernoulli_distribution(rule_->drill->share)(shared_->random)) {
    progress_.drill = &*rule_->drill;
    call_.mark_as_drill(now);
  }
  return {};
}

Verdict Ticket::refuse(const Verdict& refusal, Instant now) {
  call_.end(now);
  claims_.release(now);
  progress_.stage = Stage::refused;
  progress_.refusal = refusal;
  return refusal;
}

// The route's breaker and the system rules speak of its own service, not of a fallback.
void Ticket::aim(std::size_t upstream) {
  progress_.upstream = upstream;
  Call::Guards guards;
  if (!rule_->exempt) {
    const BoundUpstream& bound = bindings_->upstreams[upstream];
    const bool own = !progress_.fell_back;
    guards = {.gate = bound.gate.get(),
              .system = own && bindings_->has_system_rules ? &shared_->system : nullptr,
              .breakers = {own ? route_->breaker.get() : nullptr, bound.breaker.get()}};
  }
  call_.aim(guards, rule_->priority, description_.caller);
}

void Ticket::set_client_paced(Instant now, bool paced) {
  progress_.uploading = paced;
  if (!call_.holds_slot() || call_.client_paced() == paced) return;
  const Turn turn(*shared_, now);
  call_.set_client_paced(paced, turn.now());
}

bool Ticket::crowds_out_others(Instant now) {
  if (!call_.holds_slot() || !call_.client_paced()) return false;
  const Turn turn(*shared_, now);
  return call_.crowds_out_others(turn.now());
}

void Ticket::release_adaptive_slot(Instant now) {
  if (!call_.holds_adaptive_slot()) return;
  const Turn turn(*shared_, now);
  call_.release_slot(turn.now());
}

void Ticket::report(Instant now, const CallResult& result) {
  if (progress_.stage != Stage::calling) return;
  progress_.response_began = progress_.result.has_value();
  progress_.result = result;
  call_.keep_sample(result);
  if (!call_.has_listeners() || result.kind == CallResult::Kind::cancelled) return;
  const Turn turn(*shared_, now);
  call_.tell_listeners(result, turn.now());
}

void Ticket::charge_cost(Instant now, http::Fields fields) {
  if (!claims_.finds_cost_in(fields)) return;
  const Turn turn(*shared_, now);
  claims_.charge_cost(fields, turn.now());
  claims_.note_quotas(turn.now());
}

Instant Ticket::charge_bytes(Instant now, std::size_t bytes) {
  if (!claims_.quantum()) return now;
  const Turn turn(*shared_, now);
  const Instant next = claims_.charge_bytes(bytes, turn.now());
  return next > turn.now() ? next : now;
}

void Ticket::finish(Instant now) {
  progress_.stage = Stage::idle;
  if (!call_.holds_any() && !claims_.holds_any()) return;
  const Turn turn(*shared_, now);
  call_.end(turn.now());
  claims_.release(turn.now());
}

}  // namespace spillway::admission
