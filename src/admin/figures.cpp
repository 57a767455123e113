#include "figures.hpp"

namespace spillway::admin {
namespace {

auto outcome_figure(std::size_t index) {
  return [index](const RouteSample& sample) { return sample.outcomes[index]; };
}

}  // namespace

json::object traffic_figures(const Samples<RouteSample>& samples) {
  json::object outcomes;
  for (std::size_t i = 0; i < http::Outcome::count; ++i) {
    const double rate = smoothed(samples, outcome_figure(i));
    if (rate > 0) outcomes[http::Outcome(i).name()] = rate;
  }
  return {{"admitted", smoothed(samples, &RouteSample::admitted)},
          {"refused", smoothed(samples, &RouteSample::refused)},
          {"failed", smoothed(samples, &RouteSample::failed)},
          {"outcomes", std::move(outcomes)},
          {"p50_ms", smoothed(samples, &RouteSample::p50, NAN)},
          {"p99_ms", smoothed(samples, &RouteSample::p99, NAN)}};
}

json::object history_of(const Samples<RouteSample>& samples, std::int64_t end) {
  json::object outcomes;
  for (std::size_t i = 0; i < http::Outcome::count; ++i) {
    const auto has_it = [&](const auto& sample) { return sample && sample->outcomes[i] > 0; };
    if (i == http::Outcome::forwarded().index() || std::ranges::any_of(samples, has_it)) {
      outcomes[http::Outcome(i).name()] = column(samples, outcome_figure(i));
    }
  }
  return {{"end", end},
          {"outcomes", std::move(outcomes)},
          {"failed", column(samples, &RouteSample::failed)},
          {"p50_ms", column(samples, &RouteSample::p50)},
          {"p99_ms", column(samples, &RouteSample::p99)}};
}

json::object history_of(const Samples<UpstreamSample>& samples, std::int64_t end) {
  const auto breaker = [](const UpstreamSample& sample) {
    return static_cast<int>(sample.breaker);
  };
  return {{"end", end},
          {"in_flight", column(samples, &UpstreamSample::in_flight)},
          {"concurrency_limit", column(samples, &UpstreamSample::concurrency_limit)},
          {"queue_depth", column(samples, &UpstreamSample::queue_depth)},
          {"breaker", column(samples, breaker)},
          {"calls", column(samples, &UpstreamSample::calls)},
          {"p50_ms", column(samples, &UpstreamSample::p50)},
          {"p99_ms", column(samples, &UpstreamSample::p99)}};
}

json::object history_of(const Samples<LimitSample>& samples, std::int64_t end) {
  return {{"end", end},
          {"usage", column(samples, &LimitSample::usage)},
          {"charged", column(samples, &LimitSample::charged)},
          {"refused", column(samples, &LimitSample::refused)}};
}

}  // namespace spillway::admin
