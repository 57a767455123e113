#include "spillway/routing/router.hpp"

#include "client.hpp"
#include "compiled_rules.hpp"
#include "dot_segments.hpp"
#include "key_log.hpp"
#include "route_index.hpp"
#include "spillway/routing/written_key.hpp"

namespace spillway::routing {
namespace {

Request::Buffers& thread_buffers() {
  static thread_local Request::Buffers buffers;
  return buffers;
}

}  // namespace

struct Router::Tables {
  Tables(const Rules& all_rules, const HashSecret& secret)
      : rules(all_rules),
        trusted_proxies(rules.trusted_proxies),
        hasher(secret),
        index(rules.routes),
        limits(compile_limits(rules.limits, rules, hasher)),
        key_log(rules) {
    for (const RouteRule& route : rules.routes) routes.emplace_back(route, rules, hasher);
    if (rules.cluster_secret) cluster_hasher.emplace(*rules.cluster_secret);
  }

  const std::vector<CompiledLimit>& limits_of(bool top_level, std::size_t route) const {
    return top_level ? limits : routes[route].limits();
  }

  void apply_limits(bool top_level, Request& request, Key& caller, Description& out) const {
    const std::vector<CompiledLimit>& list = limits_of(top_level, out.route);
    for (std::uint32_t i = 0; i < list.size(); ++i) {
      const CompiledLimit& limit = list[i];
      if (limit.when && !limit.when->holds(request, rules.routes[out.route], caller)) continue;
      AppliedLimit& applied = out.limits.emplace_back();
      applied.top_level = top_level;
      applied.index = i;
      if (limit.per.empty()) continue;
      Key own(limit.per, hasher, request, limit.pattern(), index.matcher(out.route).pattern());
      Key& key = limit.is_per_caller ? caller : own;
      applied.key = key.hash();
      if (!limit.overrides.empty()) applied.override_index = limit.overrides.position_of(key);
      if (limit.is_shared) {
        applied.shared_key = Key(limit.per, *cluster_hasher, request, limit.pattern(),
                                 index.matcher(out.route).pattern())
                                 .hash();
      }
    }
  }

  const Rules& rules;
  AddressSet trusted_proxies;
  KeyHasher hasher;
  std::optional<KeyHasher> cluster_hasher;
  RouteIndex index;
  std::vector<CompiledLimit> limits;
  std::vector<CompiledRoute> routes;
  KeyLog key_log;
};

Router::Router(const Rules& rules, const HashSecret& secret)
    : tables_(std::make_unique<const Tables>(rules, secret)) {}

Router::~Router() = default;

void Router::describe(const http::Head& request, const http::Address& peer,
                      Description& out) const {
  const Tables& tables = *tables_;
  out.problem = {};
  out.denied = false;
  out.caller = 0;
  out.limits.clear();
  out.client = find_client(request.fields, peer, tables.trusted_proxies);
  const bool is_plain = resolve_dot_segments(request.target, out.resolved_target);

  Request view(request, out, thread_buffers());
  out.route = tables.index.find(view);
  if (!is_plain) {
    out.problem = "The path hides a dot segment.";
    return;
  }

  const RouteRule& route = tables.rules.routes[out.route];
  Key caller({&tables.rules.caller, 1}, tables.hasher, view,
             tables.index.matcher(out.route).pattern());
  out.denied = tables.routes[out.route].denies(out.client, caller);
  if (!route.exempt) {
    out.caller = caller.hash();
    tables.apply_limits(true, view, caller, out);
    tables.apply_limits(false, view, caller, out);
  }
  if (view.is_ambiguous()) {
    out.problem = "The request gives differing values for a field that it is counted by.";
    out.limits.clear();
  }
}

std::optional<std::string> Router::key_text(const http::Head& request, const Description& described,
                                            const KeySource& source,
                                            const AppliedLimit* limit) const {
  const Tables& tables = *tables_;
  const PathPattern* pattern = nullptr;
  if (limit) pattern = tables.limits_of(limit->top_level, described.route)[limit->index].pattern();
  Request view(request, described, thread_buffers());
  const std::vector<KeySource> sources = resolve_caller({source}, tables.rules.caller);
  const PathPattern* route_pattern = tables.index.matcher(described.route).pattern();
  const auto text = Key(sources, tables.hasher, view, pattern, route_pattern).text();
  return text ? std::optional<std::string>(*text) : std::nullopt;
}

std::vector<LoggedKey> Router::logged_keys(const http::Head& request,
                                           const Description& described) const {
  const Tables& tables = *tables_;
  Request view(request, described, thread_buffers());
  return tables.key_log.keys_of(view, tables.hasher);
}

}  // namespace spillway::routing
