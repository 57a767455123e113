// What is known of a route, an upstream and a limit in one second. Plain values; counts are per
// second, and a figure that does not exist is NaN.
#pragma once

#include <array>
#include <cmath>

#include "spillway/admission/engine.hpp"
#include "spillway/telemetry/counters.hpp"
#include "timeline.hpp"

namespace spillway::admin {

using Buckets = std::array<std::uint64_t, telemetry::Histogram::bounds_in_micros.size() + 1>;

// In milliseconds, interpolated within a bucket as Prometheus does.
float quantile(const Buckets& buckets, double share);

struct RouteSample {
  std::array<float, http::Outcome::count> outcomes{};
  float service_errors = 0;  // forwarded, and answered with a 5xx
  float p50 = NAN;
  float p99 = NAN;

  float admitted() const;  // and so sent to the service, however that ended
  float refused() const;
  float failed() const;  // a part of admitted()
  Load load() const { return {refused() + failed(), admitted() + refused()}; }
};

struct UpstreamSample {
  float in_flight = 0;
  float concurrency_limit = NAN;
  float queue_depth = 0;
  float calls = 0;
  float p50 = NAN;
  float p99 = NAN;
  admission::BreakerState breaker = admission::BreakerState::closed;

  bool is_cut_off() const { return breaker != admission::BreakerState::closed; }
  Load load() const { return {queue_depth + (is_cut_off() ? 1.0 : 0.0), calls + in_flight}; }
};

struct LimitSample {
  float usage = 0;
  float charged = 0;
  float refused = 0;

  Load load() const { return {refused, usage}; }
};

}  // namespace spillway::admin
