#include "spillway/admission/engine.hpp"

#include <utility>

#include "bindings.hpp"

namespace spillway::admission {
namespace {

std::vector<Status::Limit> status_of(const std::vector<BoundLimit>& limits, Shared& shared) {
  if (limits.empty()) return {};
  std::vector<Status::Limit> status(limits.size());
  const std::scoped_lock lock(shared.mutex);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    status[i] = {limits[i].state->refusals, limits[i].state->charged};
  }
  return status;
}

Status::Breaker status_of(const CountedBreaker* breaker, Instant now) {
  if (!breaker) return {};
  return {breaker->state(now), breaker->trips(), breaker->refusals};
}

}  // namespace

Policy::Policy(routing::Rules rules, const routing::HashSecret& secret)
    : rules_(std::move(rules)), router_(rules_, secret) {}

Policy::~Policy() = default;

Engine::Engine(Duration utc_offset, const routing::HashSecret& secret) : secret_(secret) {
  // Jitter is visible to clients, so it is drawn from only a quarter of the secret.
  std::seed_seq seed(secret.begin(), secret.begin() + 4);
  shared_ = std::make_unique<Shared>(utc_offset, seed);
}

Engine::~Engine() = default;

std::shared_ptr<const Policy> Engine::load(routing::Rules rules, Instant now) {
  auto policy = std::make_shared<Policy>(std::move(rules), secret_);
  const std::scoped_lock lock(loading_);
  drop_unused();
  shared_->names.for_each_kind([](auto& named) { named.begin_load(); });
  policy->bindings_ = std::make_unique<Bindings>(policy->rules(), *shared_, now);
  policies_.push_back(policy);
  return policy;
}

void Engine::drop_unused() {
  std::erase_if(policies_, [](const auto& policy) { return policy.use_count() == 1; });
  shared_->names.for_each_kind([&](auto& named) { named.drop_unused(shared_->mutex); });
}

void Engine::tick(const overload::SystemReading& reading, Instant now) {
  const std::scoped_lock lock(loading_);
  drop_unused();
  const Turn turn(*shared_, now);
  shared_->system.observe(reading, turn.now());
  shared_->keys.sweep(turn.now());
}

// It takes many short turns, so that many rules do not hold the workers up.
Status Engine::status(const Policy& policy, Instant now) {
  const Bindings& bindings = *policy.bindings_;
  Status status{.limits = status_of(bindings.limits, *shared_)};
  for (const BoundRoute& route : bindings.routes) {
    Status::Route& figures = status.routes.emplace_back();
    figures.limits = status_of(route.limits, *shared_);
    const Turn turn(*shared_, now);
    figures.breaker = status_of(route.breaker.get(), turn.now());
    figures.retries = route.retry_budget->spent();
  }
  status.upstreams.reserve(bindings.upstreams.size());
  const Turn turn(*shared_, now);
  for (const auto& [gate, breaker] : bindings.upstreams) {
    status.upstreams.push_back({gate->in_flight(), gate->limit(), gate->queue_depth(),
                                status_of(breaker.get(), turn.now())});
  }
  status.tracked_keys = shared_->keys.tracked();
  status.evicted_keys = shared_->keys.evicted();
  if (shared_->leases) status.decided_by_share = shared_->leases->decided_by_share;
  return status;
}

}  // namespace spillway::admission
