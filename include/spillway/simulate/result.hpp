// What a replay found. Plain values; a text from the log has been made printable.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spillway/simulate/log_reader.hpp"

namespace spillway::simulate {

using Outcomes = std::array<std::uint64_t, http::Outcome::count>;

struct AffectedCaller {
  std::string caller;
  std::uint64_t refused = 0;
  std::uint64_t delayed = 0;
};

struct Treatment {
  std::uint64_t requests = 0;
  std::uint64_t admitted = 0;
  std::uint64_t delayed = 0;  // among the admitted
  std::uint64_t refused = 0;
  std::vector<AffectedCaller> most_affected;
  bool most_affected_is_exact = true;  // or else its counts are lower bounds
};

// Over the clock's seconds, or minutes, in which there was a request.
struct Spread {
  std::uint64_t peak = 0;
  std::uint64_t p999 = 0;
};

struct SeenRates {
  Spread per_second;
  Spread per_minute;
};

struct BusyCaller {
  std::string caller;
  std::uint64_t peak = 0;  // a second
};

struct LimitResult : Treatment {
  std::string label;
  std::string wording;
  bool dry_run = false;
};

struct BreakerResult {
  std::string owner;  // "route NAME" or "upstream NAME"
  std::uint64_t trips = 0;
  std::uint64_t refusals = 0;
  bool dry_run = false;
};

// One step of the plots. Requests count in the step of their arrival.
struct Step {
  Outcomes outcomes{};
  std::uint64_t peak_rate = 0;
  Duration longest_wait{};
  std::uint64_t most_in_flight = 0;
  std::uint64_t most_waiting = 0;
};

struct RouteResult : Treatment {
  std::string name;
  Outcomes outcomes{};
  Duration total_wait{};
  Duration longest_wait{};
  std::uint64_t retries = 0;
  SeenRates rates;
  std::uint64_t sliding_peak = 0;  // in any span of a second
  std::optional<SeenRates> caller_rates;
  std::vector<BusyCaller> busiest;
  std::vector<LimitResult> limits;
  std::vector<Step> steps;
};

struct Result {
  LogSummary log;
  std::uint64_t late_lines = 0;  // among the skipped
  Duration start{};              // since 1970
  Duration span{};               // as replayed
  double speed = 1;
  std::string service;  // the model, in words
  std::vector<std::string> notes;
  RouteResult all;  // with the limits over all routes
  std::vector<RouteResult> routes;
  std::vector<BreakerResult> breakers;
  std::optional<Outcomes> logged_outcomes;
  Duration first_step{};  // since 1970
  Duration step{};
};

std::string as_table(const Result& result);
std::string as_json(const Result& result);
// One self-contained page. The result must have been made with plots.
std::string as_html(const Result& result);

}  // namespace spillway::simulate
