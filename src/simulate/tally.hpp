// Counts what becomes of the replayed requests, for each route and limit and over time.
#pragma once

#include "most_affected.hpp"
#include "rate_meter.hpp"
#include "spillway/admission/verdict.hpp"
#include "spillway/config/settings.hpp"
#include "spillway/routing/address_set.hpp"

namespace spillway::simulate {

class Flight;
struct Airspace;

class Tally {
 public:
  // `rules` are those that the flights run under. `start` is the time of Instant zero, since 1970.
  Tally(const routing::Rules& rules, Duration start, bool plots);

  void arrive(const Flight& flight, const Airspace& space);
  void finish(const Flight& flight, std::size_t outcome);

  std::uint64_t from_trusted_proxies() const { return from_trusted_proxies_; }
  void write_to(Result& result, const config::Settings& settings, bool knows_callers);

 private:
  struct Limit {
    LimitResult result;
    MostAffected affected;
  };
  struct Route {
    RouteResult result;
    RateMeter meter;
    MostAffected affected;
    std::vector<Limit> limits;
  };

  Duration time_of(const Flight& flight) const;
  Step& step_of(Route& route, Duration time) const;
  void widen_steps_for(Duration time);
  void count(Route& route, const Flight& flight, std::size_t outcome, bool delayed);
  void blame(MostAffected& affected, const Flight& flight, bool refused);
  const std::string& caller_name(const Flight& flight);
  static RouteResult result_of(Route& route, const std::vector<routing::LimitRule>& limits,
                               const config::Settings& settings, bool knows_callers);

  const routing::Rules& rules_;
  routing::AddressSet trusted_proxies_{rules_.trusted_proxies};
  Duration start_;
  bool plots_;
  Route all_;
  std::vector<Route> routes_;
  Duration first_step_;
  Duration step_ = std::chrono::seconds(1);
  std::vector<admission::LimitEffect> effects_;
  std::string caller_name_;  // of the flight at hand, once it is needed
  std::uint64_t from_trusted_proxies_ = 0;
};

}  // namespace spillway::simulate
