// The result as text for a terminal.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spelling.hpp"
#include "spillway/simulate/result.hpp"

namespace spillway::simulate {
namespace {

using Cells = std::vector<std::string>;

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string share(std::uint64_t part, std::uint64_t whole) {
  if (part == 0) return "";
  const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

std::string span_text(Duration span) {
  const double seconds = to_seconds(span);
  if (seconds < 1) return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 120) return fmt::format("{:.3g} s", seconds);
  if (seconds < 7200) return fmt::format("{:.3g} min", seconds / 60);
  return seconds < 172'800 ? fmt::format("{:.3g} h", seconds / 3600)
                           : fmt::format("{:.1f} days", seconds / 86'400);
}

// The first column is set left, and the others right.
std::string aligned(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n";
  for (const Cells& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::vector<const RouteResult*> shown_routes(const Result& result) {
  std::vector<const RouteResult*> routes;
  for (const RouteResult& route : result.routes) {
    if (route.requests > 0 || &route != &result.routes.back()) routes.push_back(&route);
  }
  if (routes.size() > 1 || !result.all.limits.empty()) routes.push_back(&result.all);
  return routes;
}

std::string title_of(const RouteResult& route) {
  return route.name.empty() ? "all routes" : route.name;
}

std::string title_of(const LimitResult& limit) {
  return fmt::format("limit {}{}", limit.label, limit.dry_run ? " (dry run)" : "");
}

std::string heading(const Result& result) {
  std::string text = fmt::format(
      "Replayed {} requests over {}{}, from {}.\n", grouped(result.all.requests),
      span_text(result.span), result.speed == 1 ? "" : fmt::format(" at {:g}x speed", result.speed),
      utc_text(result.start));
  Cells columns;
  for (const auto& [field, column] : result.log.columns) {
    columns.push_back(field == column ? field : fmt::format("{}={}", field, column));
  }
  text += fmt::format("Read as {}, with {}.\n", result.log.format, fmt::join(columns, ", "));
  return text + fmt::format("The service {}.\n", result.service);
}

std::string outcome_table(const Result& result) {
  std::vector<Cells> rows{{"Outcome", "Requests", "Share"}};
  if (result.logged_outcomes) rows[0].emplace_back("In the log");
  for (const std::size_t outcome : outcomes_in_order()) {
    const std::uint64_t count = result.all.outcomes[outcome];
    const std::uint64_t logged = result.logged_outcomes ? (*result.logged_outcomes)[outcome] : 0;
    if (count == 0 && logged == 0) continue;
    rows.push_back({std::string(http::Outcome(outcome).name()), grouped(count),
                    share(count, result.all.requests)});
    if (result.logged_outcomes) rows.back().push_back(grouped(logged));
  }
  return aligned(rows);
}

std::string treatment_table(const Result& result) {
  std::vector<Cells> rows{
      {"Route and limit", "Requests", "Admitted", "Delayed", "Refused", "Share", "Longest wait"}};
  const auto add = [&](std::string title, const Treatment& one) {
    rows.push_back({std::move(title), grouped(one.requests), grouped(one.admitted),
                    grouped(one.delayed), grouped(one.refused), share(one.refused, one.requests)});
  };
  for (const RouteResult* route : shown_routes(result)) {
    add(title_of(*route), *route);
    if (route->longest_wait > Duration::zero())
      rows.back().push_back(span_text(route->longest_wait));
    for (const LimitResult& limit : route->limits) add("  " + title_of(limit), limit);
  }
  std::string text = aligned(rows);
  for (const BreakerResult& breaker : result.breakers) {
    text += fmt::format("The breaker of {} opened {} times, and {} {} requests.\n", breaker.owner,
                        grouped(breaker.trips), breaker.dry_run ? "would have refused" : "refused",
                        grouped(breaker.refusals));
  }
  if (result.all.retries > 0) text += fmt::format("Retries: {}.\n", grouped(result.all.retries));
  return text;
}

std::string rate_table(const Result& result) {
  std::vector<Cells> rows{
      {"Rates seen", "Peak/s", "p99.9/s", "Peak/min", "p99.9/min", "Peak in any 1s"}};
  const auto add = [&](std::string title, const SeenRates& rates) {
    rows.push_back({std::move(title), grouped(rates.per_second.peak),
                    grouped(rates.per_second.p999), grouped(rates.per_minute.peak),
                    grouped(rates.per_minute.p999)});
  };
  for (const RouteResult* route : shown_routes(result)) {
    if (route->requests == 0) continue;
    add(title_of(*route), route->rates);
    rows.back().push_back(grouped(route->sliding_peak));
    if (route->caller_rates) add("  per caller", *route->caller_rates);
    for (std::size_t i = 0; i < std::min<std::size_t>(route->busiest.size(), 3); ++i) {
      rows.push_back({"    " + route->busiest[i].caller, grouped(route->busiest[i].peak)});
    }
  }
  return aligned(rows);
}

std::string affected_table(const Result& result) {
  std::vector<Cells> rows{{"Callers most affected", "Refused", "Delayed"}};
  const auto add = [&](std::string title, const Treatment& one) {
    if (one.most_affected.empty()) return;
    rows.push_back({std::move(title) + (one.most_affected_is_exact ? "" : " (at least)")});
    for (const AffectedCaller& caller : one.most_affected) {
      rows.push_back({"  " + caller.caller, grouped(caller.refused), grouped(caller.delayed)});
    }
  };
  for (const RouteResult* route : shown_routes(result)) {
    const auto explains_all = [&](const LimitResult& limit) {
      return !limit.dry_run && limit.refused == route->refused && limit.delayed == route->delayed;
    };
    if (std::ranges::none_of(route->limits, explains_all)) add(title_of(*route), *route);
    for (const LimitResult& limit : route->limits) {
      add(title_of(*route) + ", " + title_of(limit), limit);
    }
  }
  return rows.size() == 1 ? "" : aligned(rows);
}

std::string remarks(const Result& result) {
  std::string text;
  if (result.log.skipped > 0)
    text += fmt::format("\nSkipped lines: {}\n", grouped(result.log.skipped));
  for (const SkippedLine& line : result.log.first_skipped) {
    text += fmt::format("  line {}, as {}: {}\n", line.number, line.cause, line.text);
  }
  if (!result.notes.empty()) text += '\n';
  for (const std::string& note : result.notes) text += fmt::format("Note: {}\n", note);
  return text;
}

}  // namespace

std::string as_table(const Result& result) {
  return heading(result) + outcome_table(result) + treatment_table(result) + rate_table(result) +
         affected_table(result) + remarks(result);
}

}  // namespace spillway::simulate
