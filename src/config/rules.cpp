#include "rules.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <set>

#include "hidden_routes.hpp"
#include "http_terms.hpp"
#include "limits.hpp"
#include "network.hpp"
#include "quantities.hpp"
#include "resilience.hpp"
#include "selectors.hpp"
#include "shapes.hpp"
#include "spillway/routing/matcher.hpp"
#include "words.hpp"

namespace spillway::config {
namespace {

using routing::RouteRule;

constexpr std::size_t max_routes = 10'000;
constexpr std::size_t max_upstreams = 1000;
constexpr std::string_view default_route_name = "default";

// Names become label values, and Prometheus drops a whole scrape for one that is not UTF-8.
bool is_utf8(const std::string& text) {
  static const RE2 any_text("(?s).*");
  return RE2::FullMatch(text, any_text);
}

// References ignore letter case, so names must differ in more than that.
std::string read_new_name(const YamlNode& value, std::set<std::string>& taken) {
  std::string name = read_text(value);
  if (name.size() > 128) reject(value, "is longer than the 128 bytes that a name may have");
  if (!is_utf8(name)) reject(value, "is not UTF-8; save the file in that encoding");
  if (!taken.insert(lower_case(name)).second)
    reject(value, "is already taken; choose another name");
  return name;
}

std::optional<std::uint32_t> read_gate_concurrency(const YamlNode& value) {
  const std::string text = lower_case(read_text(value));
  if (text == "adaptive") return std::nullopt;
  if (text.find_first_of("-0123456789") != 0) reject(value, "is neither adaptive nor a number");
  return whole(1, 1'000'000)(value);
}

void read_upstream(const YamlNode& map, routing::UpstreamRule& upstream) {
  overload::GateSettings& gate = upstream.gate;
  const auto read_queue = [&](const YamlNode& queue) {
    read_keys(queue, {{"size", into(gate.queue_size, whole(0, 1'000'000))},
                      {"max_wait", into(gate.max_wait, read_wait)}});
  };
  if (map.kind == YamlNode::Kind::scalar) {
    fail(map, "an upstream is a name with keys under it, like app: {url: http://127.0.0.1:3000}");
  }
  read_keys(map, {{"url", into(upstream.origin, read_origin)},
                  {"ca", into(upstream.ca, read_text)},
                  {"preserve_host", into(upstream.preserve_host, read_switch)},
                  {"connect_timeout", into(upstream.connect_timeout, read_span)},
                  {"timeout", into(upstream.timeout, read_span)},
                  {"concurrency", into(gate.concurrency, read_gate_concurrency)},
                  {"queue", read_queue},
                  {"breaker", into(upstream.breaker, read_breaker)}});
  require_key(map, "url", "http://127.0.0.1:3000");
  if (upstream.origin.scheme != routing::Origin::Scheme::https) {
    forbid(map, {"ca"}, "has no effect without an https:// URL");
  }
}

void read_route(const YamlNode& map, const Scope& scope, std::set<std::string>& names,
                RouteRule& route) {
  const auto name = [&](const YamlNode& value) { return read_new_name(value, names); };
  const auto clients = [&](const YamlNode& value) { return read_client_list(value, scope); };
  const auto size = [](const YamlNode& value) {
    return read_size(value, 0, std::uint64_t{1} << 50);
  };
  const auto fallback = [&](const YamlNode& value) {
    return read_fallback(value, scope, route.upstream);
  };
  const auto fields = [&](const YamlNode& value) {
    return read_refusal_fields(value, route.refusal_headers);
  };
  read_keys(map, {
                     {"name", into(route.name, name)},
                     {"match", into(route.match, read_match)},
                     {"exempt", into(route.exempt, read_switch)},
                     {"upstream", into(route.upstream,
                                       one_of<std::size_t>(scope.upstream_names, "an upstream"))},
                     {"priority", into(route.priority,
                                       one_of<overload::Priority>(priority_words, "a priority"))},
                     {"timeout", into(route.timeout, read_span)},
                     {"max_body", into(route.max_body, size)},
                     {"mark_entry", into(route.mark_entry, read_switch)},
                     {"allow", into(route.allow, clients)},
                     {"deny", into(route.deny, clients)},
                     {"limits", [](const YamlNode& /*read once every route is known*/) {}},
                     {"breaker", into(route.breaker, read_breaker)},
                     {"retry", into(route.retry, read_retry)},
                     {"fallback", into(route.fallback, fallback)},
                     {"degraded", into(route.degraded, read_switch)},
                     {"drill", into(route.drill, read_drill)},
                     {"refusal_headers", into(route.refusal_headers, fields)},
                 });
  require_key(map, "name", "a short name for metrics and logs");
  if (route.exempt) {
    forbid(map, {"limits", "breaker", "priority"},
           "has no effect on an exempt route, which skips limits, queue and breaker");
  }
}

}  // namespace

void read_upstreams(const YamlNode& map, routing::Rules& rules, Scope& scope) {
  std::set<std::string> names;
  for (const auto& [key, value] : entries_of(map)) {
    if (names.size() == max_upstreams) {
      fail(*key, fmt::format("there may be at most {} upstreams", max_upstreams));
    }
    read_upstream(*value,
                  rules.upstreams.emplace_back(routing::UpstreamRule{read_new_name(*key, names)}));
  }
  if (names.empty()) fail(map, "name at least one, like app: {url: http://127.0.0.1:3000}");
  for (const routing::UpstreamRule& upstream : rules.upstreams) {
    scope.upstream_names.emplace_back(upstream.name);
  }
}

void read_routes(const YamlNode& list, const std::vector<routing::NamedValue>& refusal_headers,
                 routing::Rules& rules, Scope& scope) {
  const RouteRule blank{.name = std::string(default_route_name),
                        .refusal_headers = refusal_headers};
  const std::vector<const YamlNode*> nodes = items_of(list, max_routes);
  std::set<std::string> names;
  for (const YamlNode* node : nodes) {
    RouteRule& route = rules.routes.emplace_back(blank);
    read_route(*node, scope, names, route);
    if (lower_case(route.name) != default_route_name) continue;
    route.name = default_route_name;
    const routing::Matcher everything(blank);
    if (!routing::Matcher(route).covers(everything)) {
      fail(*node->find("name"), "route \"default\" takes all other requests, so it has no match");
    }
  }
  refuse_hidden_routes(rules.routes, nodes);
  if (!names.contains(blank.name)) rules.routes.push_back(blank);

  for (const RouteRule& route : rules.routes) scope.route_names.emplace_back(route.name);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (const YamlNode* limits = nodes[i]->find("limits")) {
      rules.routes[i].limits = read_limits(*limits, scope, i);
    }
  }
}

}  // namespace spillway::config
