// The result as JSON. Its numbers are whole, but for the speed.
#include <fmt/chrono.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "spelling.hpp"

namespace spillway::simulate {
namespace {

using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

std::int64_t whole_millis(Duration duration) {
  return std::chrono::round<std::chrono::milliseconds>(duration).count();
}

JsonArray list_of(const auto& items, const auto& to_json) {
  JsonArray list;
  for (const auto& item : items) list.emplace_back(to_json(item));
  return list;
}

JsonObject json_of(const Outcomes& outcomes) {
  JsonObject counts;
  for (const std::size_t i : outcomes_in_order()) counts[http::Outcome(i).name()] = outcomes[i];
  return counts;
}

JsonObject json_of(const SeenRates& rates) {
  JsonObject object;
  object["peak_per_second"] = rates.per_second.peak;
  object["p999_per_second"] = rates.per_second.p999;
  object["peak_per_minute"] = rates.per_minute.peak;
  object["p999_per_minute"] = rates.per_minute.p999;
  return object;
}

void add_treatment(JsonObject& object, const Treatment& treatment) {
  object["requests"] = treatment.requests;
  object["admitted"] = treatment.admitted;
  object["delayed"] = treatment.delayed;
  object["refused"] = treatment.refused;
  object["most_affected"] = list_of(treatment.most_affected, [](const AffectedCaller& one) {
    return JsonObject{{"caller", one.caller}, {"refused", one.refused}, {"delayed", one.delayed}};
  });
  object["most_affected_is_exact"] = treatment.most_affected_is_exact;
}

JsonObject json_of(const std::vector<Step>& steps) {
  JsonObject outcomes;
  for (const std::size_t i : outcomes_in_order()) {
    const auto count = [&](const Step& step) { return step.outcomes[i]; };
    if (std::ranges::any_of(steps, count))
      outcomes[http::Outcome(i).name()] = list_of(steps, count);
  }
  JsonObject plot;
  plot["outcomes"] = std::move(outcomes);
  plot["peak_rate"] = list_of(steps, std::mem_fn(&Step::peak_rate));
  plot["in_flight"] = list_of(steps, std::mem_fn(&Step::most_in_flight));
  plot["waiting"] = list_of(steps, std::mem_fn(&Step::most_waiting));
  plot["wait_ms"] =
      list_of(steps, [](const Step& step) { return whole_millis(step.longest_wait); });
  return plot;
}

JsonObject json_of(const RouteResult& route, bool for_page) {
  JsonObject object;
  if (!route.name.empty()) object["name"] = route.name;
  add_treatment(object, route);
  object["outcomes"] = json_of(route.outcomes);
  object["retries"] = route.retries;
  object["mean_wait_ms"] = whole_millis(
      route.total_wait / std::max<std::int64_t>(static_cast<std::int64_t>(route.delayed), 1));
  object["longest_wait_ms"] = whole_millis(route.longest_wait);
  JsonObject rates = json_of(route.rates);
  rates["peak_in_any_second"] = route.sliding_peak;
  object["rates"] = std::move(rates);
  if (route.caller_rates) object["caller_rates"] = json_of(*route.caller_rates);
  object["busiest_callers"] = list_of(route.busiest, [](const BusyCaller& one) {
    return JsonObject{{"caller", one.caller}, {"peak_per_second", one.peak}};
  });
  object["limits"] = list_of(route.limits, [](const LimitResult& limit) {
    JsonObject one{{"name", limit.label}, {"rule", limit.wording}, {"dry_run", limit.dry_run}};
    add_treatment(one, limit);
    return one;
  });
  if (for_page) object["plot"] = json_of(route.steps);
  return object;
}

std::string serialized(const Result& result, bool for_page) {
  JsonObject object = json_of(result.all, for_page);
  object["skipped_lines"] = result.log.skipped;
  object["late_lines"] = result.late_lines;
  object["first_skipped"] = list_of(result.log.first_skipped, [&](const SkippedLine& line) {
    return JsonObject{
        {"line", line.number}, {"cause", line.cause}, {"text", for_page ? "" : line.text}};
  });
  object["format"] = result.log.format;
  JsonObject& columns = object["columns"].emplace_object();
  for (const auto& [field, column] : result.log.columns) columns[field] = column;
  object["start"] = utc_text(result.start);
  object["span_ms"] = whole_millis(result.span);
  object["speed"] = result.speed;
  object["service"] = result.service;
  object["notes"] = list_of(result.notes, [](std::string_view note) { return note; });
  if (result.logged_outcomes) object["logged_outcomes"] = json_of(*result.logged_outcomes);
  object["breakers"] = list_of(result.breakers, [](const BreakerResult& one) {
    return JsonObject{{"of", one.owner},
                      {"trips", one.trips},
                      {"refused", one.refusals},
                      {"dry_run", one.dry_run}};
  });
  object["routes"] =
      list_of(result.routes, [&](const RouteResult& route) { return json_of(route, for_page); });
  if (for_page) {
    object["first_step_ms"] = whole_millis(result.first_step);
    object["step_ms"] = whole_millis(result.step);
  }
  return boost::json::serialize(object);
}

}  // namespace

std::string utc_text(Duration since_1970) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(since_1970).count();
  return fmt::format("{:%FT%TZ}", fmt::gmtime(seconds));
}

std::string as_json(const Result& result) {
  return serialized(result, false) + '\n';
}

std::string as_page_data(const Result& result) {
  return serialized(result, true);
}

}  // namespace spillway::simulate
