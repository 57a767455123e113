#include "samples.hpp"

#include <numeric>

namespace spillway::admin {
namespace {

using http::Outcome;

float unanswered(const RouteSample& sample) {
  return sample.outcomes[Outcome(http::Reason::upstream_error).index()] +
         sample.outcomes[Outcome(http::Reason::upstream_timeout).index()];
}

}  // namespace

float quantile(const Buckets& buckets, double share) {
  const auto& bounds = telemetry::Histogram::bounds_in_micros;
  double rank = share * static_cast<double>(std::reduce(buckets.begin(), buckets.end()));
  if (rank == 0) return NAN;
  double lower = 0;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const auto count = static_cast<double>(buckets[i]);
    const double upper = static_cast<double>(bounds[i]) / 1000;
    if (rank <= count) return static_cast<float>(std::lerp(lower, upper, rank / count));
    rank -= count;
    lower = upper;
  }
  return static_cast<float>(lower);
}

float RouteSample::admitted() const {
  return outcomes[Outcome::forwarded().index()] + unanswered(*this);
}

float RouteSample::refused() const {
  const float own = std::reduce(outcomes.begin(), outcomes.begin() + http::reasons.size());
  return std::max(own - unanswered(*this), 0.0F);
}

float RouteSample::failed() const {
  return service_errors + unanswered(*this);
}

}  // namespace spillway::admin
