// The state that outlasts reloads. The one lock that Turn takes guards all of it but the register.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <unordered_map>

#include "key_sampler.hpp"
#include "lease_book.hpp"
#include "spillway/admission/bulkhead.hpp"
#include "spillway/limit/breaker.hpp"
#include "spillway/limit/rate_limiter.hpp"
#include "spillway/limit/retry_budget.hpp"
#include "spillway/overload/gate.hpp"
#include "spillway/overload/system_guard.hpp"

namespace spillway::admission {

struct LimitState {
  std::optional<limit::RateLimiter> rate;  // absent for a concurrency limit
  std::uint32_t waiting = 0;               // for `rate`
  std::uint64_t refusals = 0;
  std::uint64_t charged = 0;
  Bulkhead bulkhead;
  KeySampler sampler;
  std::string name;  // set once, if a cluster shares the limit
};

struct CountedBreaker : limit::Breaker {
  using Breaker::Breaker;
  std::uint64_t refusals = 0;
};

// State by name, kept for as long as any policy refers to it.
template <class State>
class Named {
 public:
  // All state becomes `former_`, until the new rules ask for it.
  void begin_load() {
    std::swap(current_, former_);
    former_.merge(current_);
  }

  std::shared_ptr<State> find_or_make(const std::string& name, const auto&... arguments) {
    if (auto known = former_.extract(name))
      return current_.insert(std::move(known)).position->second;
    std::shared_ptr<State>& state = current_[name];
    if (!state) state = std::make_shared<State>(arguments...);
    return state;
  }

  std::size_t size() const { return current_.size(); }

  // Only this destroys state, and it takes the admission lock for one at a time.
  void drop_unused(std::mutex& admission) {
    for (auto named = former_.begin(); named != former_.end();) {
      if (named->second.use_count() > 1) {
        ++named;
        continue;
      }
      auto unused = former_.extract(named++);
      const std::scoped_lock lock(admission);
      unused.mapped().reset();
    }
  }

 private:
  using States = std::unordered_map<std::string, std::shared_ptr<State>>;

  States current_;  // what the newest rules name
  States former_;
};

// Engine's `loading_` guards it, so that no request waits while names are looked up.
struct Register {
  void for_each_kind(const auto& act) {
    act(limits);
    act(breakers);
    act(gates);
    act(retry_budgets);
  }

  Named<LimitState> limits;
  Named<CountedBreaker> breakers;
  Named<overload::Gate> gates;
  Named<limit::RetryBudget> retry_budgets;
};

struct Shared {
  Shared(Duration offset, std::seed_seq& seed)
      : utc_offset(offset), random(seed), system({}, random()) {}

  std::mutex mutex;
  Instant latest;
  bool watches_limits = false;
  const Duration utc_offset;
  std::minstd_rand random;
  overload::SystemGuard system;
  limit::KeyBudget keys;  // outlives `names`
  Register names;
  std::unique_ptr<LeaseBook> leases;  // null until there is a cluster
};

// Holds the lock. Threads read their clocks before they get it, so it also keeps time monotonic.
class Turn {
 public:
  Turn(Shared& shared, Instant read)
      : lock_(shared.mutex), now_(shared.latest = std::max(shared.latest, read)) {}

  Instant now() const { return now_; }

 private:
  std::lock_guard<std::mutex> lock_;
  Instant now_;
};

}  // namespace spillway::admission
