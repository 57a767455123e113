// All the state that decisions depend on, for the whole process, behind one lock: that is what
// makes a request's limits atomic and exact on any number of workers. Any thread may call it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "spillway/admission/heavy_keys.hpp"
#include "spillway/limit/breaker.hpp"
#include "spillway/overload/system_guard.hpp"
#include "spillway/routing/router.hpp"
#include "spillway/routing/rules.hpp"

namespace spillway::admission {

struct Bindings;
struct Shared;

// One version of the rules, bound to the state that it shares with the versions around it.
class Policy {
 public:
  Policy(routing::Rules rules, const routing::HashSecret& secret);
  ~Policy();

  const routing::Rules& rules() const { return rules_; }
  const routing::Router& router() const { return router_; }

 private:
  friend class Engine;
  friend class Ticket;

  routing::Rules rules_;
  routing::Router router_;
  std::unique_ptr<const Bindings> bindings_;
};

using BreakerState = limit::Breaker::State;

// The figures of one policy, indexed like its rules.
struct Status {
  struct Limit {
    std::uint64_t refusals = 0;  // for a dry run, those it would have made
    std::uint64_t charged = 0;   // requests, cost or bytes
    // The share of its allowance that is in use, by the key nearest to it. Absent where the growth
    // of `charged` tells that better.
    std::optional<double> usage;
  };
  struct Breaker {
    BreakerState state = BreakerState::closed;
    std::uint64_t trips = 0;
    std::uint64_t refusals = 0;  // likewise
  };
  struct Upstream {
    std::uint32_t in_flight = 0;
    std::uint32_t concurrency_limit = 0;
    std::uint32_t queue_depth = 0;
    Breaker breaker;
  };
  struct Route {
    std::vector<Limit> limits;
    Breaker breaker;
    std::uint64_t retries = 0;
  };
  std::vector<Upstream> upstreams;
  std::vector<Route> routes;
  std::vector<Limit> limits;
  std::size_t tracked_keys = 0;
  std::uint64_t evicted_keys = 0;
  std::uint64_t decided_by_share = 0;  // times that a cluster-wide limit did without its ledger
};

class Engine {
 public:
  // `utc_offset` added to an Instant gives the time since 1970, for fixed windows.
  // The secret also seeds jitter and drills, so the same secret and traffic decide the same way.
  Engine(Duration utc_offset, const routing::HashSecret& secret);
  ~Engine();

  // Carries counts, warmth, breakers and queues over from the last policy. Requests that are under
  // way go on with theirs. The engine outlives its policies.
  std::shared_ptr<const Policy> load(routing::Rules rules, Instant now);

  // About four times a second: feeds the `system` rules and does a bounded share of housekeeping.
  void tick(const overload::SystemReading& reading, Instant now);

  Status status(const Policy& policy, Instant now);

  // While it is on, a sample of requests is counted by key for the two below.
  void watch_limits(bool watch, Instant now);
  Status status_with_usage(const Policy& policy, Instant now);
  // Heaviest first.
  std::vector<HeavyKey> heavy_keys(const Policy& policy, const LimitPlace& place, Instant now);

 private:
  friend class LeaseDesk;

  void drop_unused();

  routing::HashSecret secret_;
  std::unique_ptr<Shared> shared_;
  std::mutex loading_;  // no request takes it; it comes before the admission lock
  // Freeing one is slow, so that is not left to the worker that ends its last request.
  std::vector<std::shared_ptr<const Policy>> policies_;
};

}  // namespace spillway::admission
