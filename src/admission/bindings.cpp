#include "bindings.hpp"

namespace spillway::admission {
namespace {

using routing::LimitRule;

// Joins names so that no two lists of them give the same text.
std::string joined(const std::string& scope, const std::string& name) {
  return scope + std::to_string(name.size()) + ':' + name;
}

// A limit that keeps its name but now counts something else starts afresh. These names are
// also part of the format in which a cluster stores its counts.
std::string what_it_counts(const LimitRule& rule, const routing::Rules& rules) {
  if (rule.yield_to) return "route " + rules.routes[*rule.yield_to].name;
  return std::to_string(static_cast<int>(rule.kind)) + (rule.per.empty() ? " in all" : " by key");
}

BoundLimit bind_limit(const LimitRule& rule, const std::string& name, Shared& shared) {
  BoundLimit bound{.rule = &rule, .state = shared.names.limits.find_or_make(name)};
  std::unique_lock lock(shared.mutex);
  bound.is_leased = rule.scope == LimitRule::Scope::cluster && shared.leases;
  if (bound.is_leased && bound.state->name.empty()) bound.state->name = name;
  if (rule.kind == LimitRule::Kind::concurrency) return bound;

  limit::RateSettings settings = rule.rate;
  // It is only above the rate with one request more than the rate allows.
  if (rule.yield_to) settings = {.rate = {rule.rate.rate.count + 1, rule.rate.rate.period}};
  const bool keyed = !rule.per.empty() && !rule.yield_to;
  if (!bound.state->rate) {
    bound.state->rate.emplace(settings, keyed ? &shared.keys : nullptr);
  } else {
    bound.state->rate->reconfigure(settings);
  }
  lock.unlock();

  bound.allowance = limit::allowance_of(settings, shared.utc_offset);
  for (const routing::Override& own : rule.overrides) {
    bound.overrides.push_back(limit::allowance_of(settings, own.rate, shared.utc_offset));
  }
  return bound;
}

std::vector<BoundLimit> bind_limits(const std::vector<LimitRule>& list, const std::string& scope,
                                    const routing::Rules& rules, Shared& shared) {
  std::vector<BoundLimit> bound;
  bound.reserve(list.size());
  for (const LimitRule& rule : list) {
    bound.push_back(
        bind_limit(rule, joined(scope, rule.identity) + what_it_counts(rule, rules), shared));
  }
  return bound;
}

std::shared_ptr<CountedBreaker> bind_breaker(const std::optional<limit::BreakerSettings>& settings,
                                             const std::string& scope, Shared& shared) {
  if (!settings) return nullptr;
  std::shared_ptr<CountedBreaker> breaker = shared.names.breakers.find_or_make(scope, *settings);
  const std::scoped_lock lock(shared.mutex);
  breaker->reconfigure(*settings);
  return breaker;
}

std::shared_ptr<overload::Gate> bind_gate(const routing::UpstreamRule& rule, Shared& shared,
                                          Instant now) {
  const Turn turn(shared, now);
  auto gate = shared.names.gates.find_or_make(rule.name, rule.gate, shared.random());
  gate->reconfigure(rule.gate, turn.now());
  return gate;
}

}  // namespace

Bindings::Bindings(const routing::Rules& rules, Shared& state, Instant now)
    : shared(&state),
      has_system_rules(rules.system.has_rules()),
      limits(bind_limits(rules.limits, "all", rules, state)) {
  for (const routing::UpstreamRule& rule : rules.upstreams) {
    upstreams.push_back({bind_gate(rule, state, now),
                         bind_breaker(rule.breaker, joined("upstream", rule.name), state)});
  }

  for (const routing::RouteRule& rule : rules.routes) {
    const std::string scope = joined("route", rule.name);
    routes.push_back({.limits = bind_limits(rule.limits, scope, rules, state),
                      .breaker = bind_breaker(rule.breaker, scope, state),
                      .retry_budget = state.names.retry_budgets.find_or_make(scope)});
  }

  const auto watch = [this](const std::vector<BoundLimit>& list) {
    for (const BoundLimit& bound : list) {
      if (bound.rule->yield_to) routes[*bound.rule->yield_to].yielding.push_back(&bound);
    }
  };
  watch(limits);
  for (const BoundRoute& route : routes) watch(route.limits);
  limit_count = state.names.limits.size();

  const std::scoped_lock lock(state.mutex);
  state.keys.set_max_keys(rules.max_keys);
  state.system.reconfigure(rules.system);
}

}  // namespace spillway::admission
