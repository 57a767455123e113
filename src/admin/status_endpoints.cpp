#include "endpoints.hpp"
#include "figures.hpp"
#include "spillway/io/loop.hpp"

namespace spillway::admin {
namespace {

constexpr std::size_t rows_in_overview = 8;

json::array event_rows(const Events& events, std::size_t most) {
  json::array rows;
  for (const Event& event : events.newest_first()) {
    if (rows.size() == most) break;
    rows.push_back({{"time", event.time},
                    {"kind", event.kind},
                    {"level", config::name_of(event.level)},
                    {"text", event.text}});
  }
  return rows;
}

json::value cluster_summary(const cluster::Fleet* fleet) {
  if (fleet == nullptr) return nullptr;
  return {{"connected", fleet->connected()}, {"replicas", fleet->replica_count()}};
}

}  // namespace

json::object get_status(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"count"});
  const double count = arguments.number("count", 0, 250, rows_in_overview);
  json::object status{
      {"version", desk.version},
      {"time", unix_seconds()},
      {"uptime_seconds", std::floor(to_seconds(io::now() - desk.started))},
      {"ready", desk.subject.is_ready()},
      {"rules_version", desk.subject.settings().version},
      {"reload_failure", desk.reload_failure ? json::value(*desk.reload_failure) : nullptr},
      {"cluster", cluster_summary(desk.subject.fleet())},
      {"traffic", traffic_figures(desk.recorder->all_routes(smoothing_seconds))},
      {"switches", get_switches(desk, {}).at("switches")},
      {"events", event_rows(desk.events, static_cast<std::size_t>(count))}};
  const Arguments first_rows(json::object{{"count", count}});
  const auto add_list = [&](std::string_view plural, std::string_view total, Endpoint* endpoint) {
    json::object list = endpoint(desk, first_rows);
    status[total] = list.at("total");
    status[plural] = std::move(list.at(plural));
  };
  add_list("upstreams", "upstream_count", get_upstreams);
  add_list("routes", "route_count", get_routes);
  add_list("limits", "limit_count", get_limits);
  return status;
}

json::object get_events(Desk& desk, const Arguments& arguments) {
  arguments.allow_only({"count"});
  const double count = arguments.number("count", 0, 250, Events::most_kept);
  return {{"events", event_rows(desk.events, static_cast<std::size_t>(count))}};
}

}  // namespace spillway::admin
