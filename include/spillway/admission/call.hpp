// One call's standing with the breakers, system rules and gate in front of a service: a part of
// Ticket. The ticket's thread drives it, and every function that takes `now` needs the admission
// lock. Other threads write to `place_`, so the rest read only the flags beside it.
#pragma once

#include <array>
#include <optional>

#include "spillway/admission/verdict.hpp"
#include "spillway/limit/breaker.hpp"
#include "spillway/overload/gate.hpp"
#include "spillway/overload/system_guard.hpp"

namespace spillway::admission {

struct CountedBreaker;

class Call {
 public:
  // Any of them may be null.
  struct Guards {
    overload::Gate* gate = nullptr;
    overload::SystemGuard* system = nullptr;
    std::array<CountedBreaker*, 2> breakers{};  // the route's and the upstream's
  };

  explicit Call(overload::Waker& waker) { place_.waker = &waker; }

  // Only while it holds nothing.
  void aim(const Guards& guards, overload::Priority priority, std::uint64_t caller);

  // These take nothing. The last two count their refusals.
  bool breakers_allow(Instant at) const;
  Verdict check_breakers(Instant now) const;
  Verdict check_system() const;

  Verdict enter(Instant now, bool client_paced, Instant give_up);
  Verdict poll(Instant now);
  Duration queue_wait() const { return queue_wait_; }

  // A drill teaches the breakers, but not the adaptive limit or the system rules.
  void mark_as_drill(Instant now);
  void keep_sample(const CallResult& result);
  bool has_listeners() const {
    return guards_.system != nullptr || guards_.breakers[0] != nullptr ||
           guards_.breakers[1] != nullptr;
  }
  void tell_listeners(const CallResult& result, Instant now);

  bool holds_slot() const { return holds_slot_; }
  bool holds_adaptive_slot() const { return holds_slot_ && adaptive_; }
  bool client_paced() const { return client_paced_; }
  void set_client_paced(bool paced, Instant now);
  bool crowds_out_others(Instant now) const;
  void release_slot(Instant now);

  bool holds_any() const { return at_gate_ || (started_ && has_listeners()); }
  void end(Instant now);

 private:
  Verdict read_place(Instant now);
  Verdict start(Instant now);
  void leave_system();

  Guards guards_;
  overload::Place place_;
  std::array<limit::Breaker::Pass, 2> passes_;
  std::optional<overload::Sample> sample_;
  Instant entered_;
  Duration queue_wait_{};
  bool at_gate_ = false;
  bool holds_slot_ = false;
  bool adaptive_ = false;
  bool client_paced_ = false;
  bool drill_ = false;
  bool started_ = false;
  bool in_system_ = false;
};

}  // namespace spillway::admission
