// One version of the rules joined to its state, indexed like the rules. Immutable, so any thread
// may read it, but the state that it points to needs the lock.
#pragma once

#include <memory>
#include <vector>

#include "shared.hpp"
#include "spillway/routing/rules.hpp"

namespace spillway::admission {

struct BoundLimit {
  const routing::LimitRule* rule = nullptr;
  std::shared_ptr<LimitState> state;
  limit::Allowance allowance;
  std::vector<limit::Allowance> overrides;
  bool is_leased = false;
};

struct BoundRoute {
  std::vector<BoundLimit> limits;
  std::vector<const BoundLimit*> yielding;  // the limits, of any route, that yield to this one
  std::shared_ptr<CountedBreaker> breaker;
  std::shared_ptr<limit::RetryBudget> retry_budget;
};

struct BoundUpstream {
  std::shared_ptr<overload::Gate> gate;
  std::shared_ptr<CountedBreaker> breaker;
};

struct Bindings {
  // Applies the new numbers to the state that already exists. It takes the lock for one rule at a
  // time: older requests meet new numbers in any case, so they may as well meet some of them.
  Bindings(const routing::Rules& rules, Shared& state, Instant now);

  Shared* shared;
  bool has_system_rules;
  std::vector<BoundLimit> limits;
  std::vector<BoundRoute> routes;
  std::vector<BoundUpstream> upstreams;
  std::size_t limit_count = 0;  // in all lists
};

}  // namespace spillway::admission
