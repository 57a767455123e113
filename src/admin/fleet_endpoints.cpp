#include <boost/json/parse.hpp>
#include <map>

#include "endpoints.hpp"
#include "figures.hpp"
#include "spillway/io/loop.hpp"

namespace spillway::admin {
namespace {

// Even with the longest names, a heartbeat stays within its bound.
constexpr std::size_t routes_in_a_heartbeat = 100;
constexpr auto silence_that_is_noticed = std::chrono::seconds(4);

// Anyone who can write to Redis can forge a heartbeat, so nothing is assumed of its shape.
template <class Result>
Result read_member(const json::value& object, std::string_view name, Result otherwise) {
  const json::value* member = object.is_object() ? object.get_object().if_contains(name) : nullptr;
  if (member == nullptr) return otherwise;
  if constexpr (std::is_same_v<Result, double>) {
    return member->is_number() ? member->to_number<double>() : otherwise;
  } else if constexpr (std::is_same_v<Result, bool>) {
    return member->is_bool() ? member->get_bool() : otherwise;
  } else {
    return member->is_object() ? member->get_object() : otherwise;
  }
}

struct Rates {
  double admitted = 0;
  double refused = 0;
  double failed = 0;

  static Rates of(const Samples<RouteSample>& samples) {
    return {smoothed(samples, &RouteSample::admitted), smoothed(samples, &RouteSample::refused),
            smoothed(samples, &RouteSample::failed)};
  }
  Rates& add(const json::value& written) {
    admitted += read_member(written, "admitted", 0.0);
    refused += read_member(written, "refused", 0.0);
    failed += read_member(written, "failed", 0.0);
    return *this;
  }
  json::object written() const {
    return {{"admitted", admitted}, {"refused", refused}, {"failed", failed}};
  }
};

using NamedRates = std::vector<std::pair<std::string, Rates>>;

void keep_most_loaded(NamedRates& routes) {
  std::ranges::stable_sort(routes, std::greater(), [](const auto& route) {
    return Load{route.second.refused + route.second.failed, route.second.admitted};
  });
  routes.resize(std::min(routes.size(), routes_in_a_heartbeat));
}

std::string_view health_of(const json::value& figures, Duration silence) {
  if (silence > silence_that_is_noticed) return "silent";
  if (!figures.is_object()) return "unknown";
  if (!read_member(figures, "ready", true)) return "draining";
  return read_member(figures, "reload_failed", false) ? "reload_failed" : "ready";
}

}  // namespace

json::object own_figures(Desk& desk) {
  const Loads active = desk.recorder->routes().loads(smoothing_seconds);
  NamedRates routes;
  for (const routing::RouteRule& route : desk.subject.settings().rules.routes) {
    const SeriesId id = series_id(route.name);
    if (!active.contains(id)) continue;
    routes.emplace_back(route.name,
                        Rates::of(desk.recorder->routes().samples(id, smoothing_seconds)));
  }
  keep_most_loaded(routes);
  json::object by_route;
  for (const auto& [name, rates] : routes) by_route[name] = rates.written();

  const Samples<RouteSample> all = desk.recorder->all_routes(smoothing_seconds);
  json::object figures = Rates::of(all).written();
  figures["p99_ms"] = smoothed(all, &RouteSample::p99, NAN);
  figures["ready"] = desk.subject.is_ready();
  figures["reload_failed"] = desk.reload_failure.has_value();
  figures["uptime_seconds"] = std::floor(to_seconds(io::now() - desk.started));
  figures["switches"] = desk.switches.in_force().size();
  figures["routes"] = std::move(by_route);
  return figures;
}

json::object get_fleet(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({});
  cluster::Fleet* fleet = desk.subject.fleet();
  if (fleet == nullptr) throw Problem(404, "There is no fleet, as the rules have no cluster.");
  // Heartbeats are fetched only while someone asks, and an old copy would show all as silent.
  if (std::exchange(desk.fleet_asked, io::now()) + std::chrono::seconds(10) <= io::now()) {
    desk.heartbeats_due = io::now() + std::chrono::milliseconds(500);
  }
  Rates totals;
  std::map<std::string, Rates> by_route;
  json::array replicas;
  for (const cluster::Heartbeat& heartbeat : fleet->heartbeats()) {
    boost::system::error_code unreadable;
    const json::value figures = json::parse(heartbeat.figures, unreadable);
    const Duration silence = std::max(io::now() - heartbeat.sent, Duration::zero());
    json::object replica{{"id", heartbeat.id},
                         {"address", heartbeat.address},
                         {"is_this_one", heartbeat.id == fleet->own_id()},
                         {"health", health_of(figures, silence)},
                         {"rules_version", heartbeat.rules_version},
                         {"heard_seconds_ago", to_seconds(silence)}};
    for (const char* name :
         {"admitted", "refused", "failed", "p99_ms", "uptime_seconds", "switches"}) {
      replica[name] = read_member<double>(figures, name, NAN);
    }
    replicas.push_back(std::move(replica));
    if (silence > silence_that_is_noticed) continue;
    totals.add(figures);
    for (const auto& route : read_member(figures, "routes", json::object())) {
      by_route[route.key()].add(route.value());
    }
  }
  NamedRates routes(by_route.begin(), by_route.end());
  keep_most_loaded(routes);
  json::array route_rows;
  for (const auto& [name, rates] : routes) {
    route_rows.emplace_back(rates.written()).get_object()["name"] = name;
  }
  return {{"connected", fleet->connected()},
          {"current", io::now() >= desk.heartbeats_due},
          {"totals", totals.written()},
          {"replicas", std::move(replicas)},
          {"routes", std::move(route_rows)}};
}

}  // namespace spillway::admin
