#include "compiled_rules.hpp"

#include <algorithm>

#include "baggage.hpp"
#include "spillway/routing/written_key.hpp"

namespace spillway::routing {
namespace {

KeyList list_callers(const std::vector<std::string>& callers, const Rules& rules,
                     const KeyHasher& hasher) {
  return {callers, {&rules.caller, 1}, hasher};
}

}  // namespace

CompiledCondition::CompiledCondition(const Condition& when, const Rules& rules,
                                     const KeyHasher& hasher)
    : when_(&when),
      matcher_(when.match, Matcher::Spelling::loose),
      callers_(list_callers(when.callers, rules, hasher)),
      not_callers_(list_callers(when.not_callers, rules, hasher)) {}

bool CompiledCondition::holds(Request& request, const RouteRule& route, Key& caller) const {
  const auto is_entry = [&](const std::string& entry) {
    if (route.mark_entry) return entry == route.name;
    return baggage_names_entry(request.head().fields, entry);
  };
  return matcher_.holds(request) && (when_->callers.empty() || callers_.contains(caller)) &&
         !not_callers_.contains(caller) &&
         (when_->entries.empty() || std::ranges::any_of(when_->entries, is_entry));
}

std::vector<CompiledLimit> compile_limits(const std::vector<LimitRule>& limits, const Rules& rules,
                                          const KeyHasher& hasher) {
  std::vector<CompiledLimit> compiled;
  for (const LimitRule& limit : limits) {
    const std::vector<KeySource> per = resolve_caller(limit.per, rules.caller);
    // A parameter's value depends on the pattern that names it, which `when` may bring.
    const bool is_per_caller =
        per == std::vector{rules.caller} && rules.caller.kind != KeySource::Kind::param;
    std::vector<std::string> keys(per.empty() ? 0 : limit.overrides.size());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = limit.overrides[i].key;
    compiled.push_back({std::nullopt, per, is_per_caller, KeyList(keys, per, hasher),
                        limit.scope == LimitRule::Scope::cluster && rules.cluster_secret});
    if (limit.when) compiled.back().when.emplace(*limit.when, rules, hasher);
  }
  return compiled;
}

CompiledRoute::CompiledRoute(const RouteRule& rule, const Rules& rules, const KeyHasher& hasher)
    : limits_(compile_limits(rule.limits, rules, hasher)) {
  const auto compile = [&](const ClientList& list) {
    return std::make_unique<const Clients>(
        Clients{AddressSet(list.ips), list_callers(list.callers, rules, hasher)});
  };
  if (rule.allow) allowed_ = compile(*rule.allow);
  if (rule.deny) denied_ = compile(*rule.deny);
}

bool CompiledRoute::denies(const http::Address& client, Key& caller) const {
  const auto lists = [&](const Clients& list) {
    return list.addresses.contains(client) || list.callers.contains(caller);
  };
  return (denied_ && lists(*denied_)) || (allowed_ && !lists(*allowed_));
}

}  // namespace spillway::routing
