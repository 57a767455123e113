// Turns the running totals that the workers and the engine keep into figures by the second, so the
// request path does no work for them. Only the main thread uses it.
#pragma once

#include <string_view>
#include <unordered_map>

#include "samples.hpp"

namespace spillway::admin {

// A limit over all routes has an empty route.
SeriesId series_id(std::string_view name);
SeriesId series_id(std::string_view route, const routing::LimitRule& limit);

// The totals at one instant, indexed like the rules.
struct Reading {
  const routing::Rules& rules;
  const telemetry::Counters& counters;
  const admission::Status& status;
};

class Recorder {
 public:
  // What was counted before `first` is left out.
  Recorder(const Reading& first, Instant now, std::int64_t unix_time);

  Instant next_due() const { return recorded_until_ + std::chrono::seconds(1); }
  // From next_due() on. If several seconds have passed, each gets their mean.
  void record(const Reading& reading, Instant now);

  // When the latest second ended.
  std::int64_t unix_time() const { return unix_time_; }
  Samples<RouteSample> all_routes(std::size_t seconds) const { return all_.samples(0, seconds); }
  const Timeline<RouteSample>& routes() const { return routes_; }
  const Timeline<UpstreamSample>& upstreams() const { return upstreams_; }
  const Timeline<LimitSample>& limits() const { return limits_; }

 private:
  struct RouteCounts {
    std::array<std::uint64_t, http::Outcome::count> outcomes{};
    std::array<std::uint64_t, 1> service_errors{};
    Buckets durations{};
  };
  struct Second {
    RouteSample all;
    std::vector<Timeline<RouteSample>::Entry> routes;
    std::vector<Timeline<UpstreamSample>::Entry> upstreams;
    std::vector<Timeline<LimitSample>::Entry> limits;
  };

  // The totals of the last reading, for the series that it had.
  template <class Counts>
  class Totals {
   public:
    Counts& of(SeriesId id) {
      auto& [counts, round] = totals_[id];
      round = round_;
      return counts;
    }
    void forget_the_rest() {
      std::erase_if(totals_, [&](const auto& entry) { return entry.second.second != round_; });
      ++round_;
    }

   private:
    std::unordered_map<SeriesId, std::pair<Counts, std::uint64_t>> totals_;
    std::uint64_t round_ = 0;
  };

  Second take(const Reading& reading, float seconds);
  void take_routes(const Reading& reading, float seconds, Second& second);
  void take_upstreams(const Reading& reading, float seconds, Second& second);
  void take_limits(const Reading& reading, float seconds, Second& second);

  Instant recorded_until_;
  std::int64_t unix_time_;
  Totals<RouteCounts> route_totals_;
  Totals<Buckets> upstream_totals_;
  Totals<std::array<std::uint64_t, 2>> limit_totals_;
  Timeline<RouteSample> all_;
  Timeline<RouteSample> routes_;
  Timeline<UpstreamSample> upstreams_;
  Timeline<LimitSample> limits_;
};

}  // namespace spillway::admin
