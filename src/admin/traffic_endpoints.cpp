#include <array>

#include "endpoints.hpp"
#include "figures.hpp"
#include "listing.hpp"
#include "named.hpp"
#include "spillway/config/restate.hpp"
#include "spillway/io/loop.hpp"

namespace spillway::admin {
namespace {

admission::Status engine_status(Desk& desk) {
  return desk.subject.engine().status(desk.subject.policy(), io::now());
}

json::value breaker_row(const std::optional<limit::BreakerSettings>& rule,
                        const admission::Status::Breaker& breaker) {
  constexpr std::array<std::string_view, 3> states{"closed", "open", "half_open"};
  if (!rule) return nullptr;
  return {{"state", states.at(static_cast<std::size_t>(breaker.state))},
          {"forced", rule->forced.has_value()},
          {"dry_run", rule->dry_run},
          {"trips", breaker.trips}};
}

template <class Rule>
std::vector<Candidate> candidates_among(const std::vector<Rule>& rules) {
  std::vector<Candidate> candidates;
  candidates.reserve(rules.size());
  for (const Rule& rule : rules) candidates.push_back({rule.name, series_id(rule.name)});
  return candidates;
}

json::object route_row(const Desk& desk, const admission::Status& status, std::size_t index) {
  const routing::Rules& rules = desk.subject.policy().rules();
  const routing::RouteRule& route = rules.routes[index];
  const auto samples = desk.recorder->routes().samples(series_id(route.name), sparkline_seconds);
  return {{"name", route.name},
          {"match", config::restate_match(desk.subject.settings(), route)},
          {"upstream", rules.upstreams[route.upstream].name},
          {"exempt", route.exempt},
          {"degraded", route.degraded},
          {"drill", route.drill.has_value()},
          {"breaker", breaker_row(route.breaker, status.routes[index].breaker)},
          {"traffic", traffic_figures(samples)},
          {"last_minute", json::object{{"admitted", column(samples, &RouteSample::admitted)},
                                       {"refused", column(samples, &RouteSample::refused)}}}};
}

json::object upstream_row(const Desk& desk, const admission::Status& status, std::size_t index) {
  const routing::UpstreamRule& upstream = desk.subject.policy().rules().upstreams[index];
  const admission::Status::Upstream& gate = status.upstreams[index];
  const auto samples =
      desk.recorder->upstreams().samples(series_id(upstream.name), smoothing_seconds);
  return {{"name", upstream.name},
          {"adaptive", !upstream.gate.concurrency},
          {"in_flight", gate.in_flight},
          {"concurrency_limit",
           gate.concurrency_limit > 0 ? json::value(gate.concurrency_limit) : nullptr},
          {"queue_depth", gate.queue_depth},
          {"queue_size", upstream.gate.queue_size},
          {"breaker", breaker_row(upstream.breaker, gate.breaker)},
          {"calls", smoothed(samples, &UpstreamSample::calls)},
          {"p50_ms", smoothed(samples, &UpstreamSample::p50, NAN)},
          {"p99_ms", smoothed(samples, &UpstreamSample::p99, NAN)}};
}

}  // namespace

json::object get_history(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({});
  return history_of(desk.recorder->all_routes(history_seconds), desk.recorder->unix_time());
}

json::object get_routes(Desk& desk, const Arguments& arguments) {
  const admission::Status status = engine_status(desk);
  return listing("routes", candidates_among(desk.subject.settings().rules.routes),
                 desk.recorder->routes().loads(ranking_seconds), arguments,
                 [&](std::size_t index) { return route_row(desk, status, index); });
}

json::object get_route(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"name"});
  const config::Settings& settings = desk.subject.settings();
  const std::size_t index = position_of(settings.rules.routes, arguments.text("name"), "route");
  const routing::RouteRule& route = settings.rules.routes[index];
  const std::vector<std::string> treatment = config::restate_treatment(settings, route);
  json::object row = route_row(desk, engine_status(desk), index);
  row["treatment"] = json::array(treatment.begin(), treatment.end());
  row["limits"] = limit_rows_of(desk, index);
  row["history"] =
      history_of(desk.recorder->routes().samples(series_id(route.name), history_seconds),
                 desk.recorder->unix_time());
  return row;
}

json::object get_upstreams(Desk& desk, const Arguments& arguments) {
  const admission::Status status = engine_status(desk);
  return listing("upstreams", candidates_among(desk.subject.settings().rules.upstreams),
                 desk.recorder->upstreams().loads(ranking_seconds), arguments,
                 [&](std::size_t index) { return upstream_row(desk, status, index); });
}

json::object get_upstream(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"name"});
  const std::string name = arguments.text("name");
  const std::size_t index = position_of(desk.subject.settings().rules.upstreams, name, "upstream");
  json::object row = upstream_row(desk, engine_status(desk), index);
  row["history"] = history_of(desk.recorder->upstreams().samples(series_id(name), history_seconds),
                              desk.recorder->unix_time());
  return row;
}

}  // namespace spillway::admin
