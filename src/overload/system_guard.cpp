#include "spillway/overload/system_guard.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "retry_after.hpp"

namespace spillway::overload {
namespace {

// A spike of one second can touch readings that span a second and a half.
constexpr Duration lasting_strain = std::chrono::seconds(2);
constexpr Duration period_memory = std::chrono::seconds(30);
// Some requests always pass, or recovery could not be seen.
constexpr double least_admitted_share = 0.02;

}  // namespace

SystemGuard::SystemGuard(const SystemSettings& settings, std::uint64_t seed) : random_(seed) {
  reconfigure(settings);
}

void SystemGuard::reconfigure(const SystemSettings& settings) {
  settings_ = settings;
  if (!settings.has_rules()) admitted_share_ = 1;
}

void SystemGuard::observe(const SystemReading& reading, Instant now) {
  close_period(now);
  for (double& count : offered_) count *= 0.8;

  const double ratio = strain(reading);
  if (ratio <= 1) {
    strained_since_.reset();
  } else if (!strained_since_) {
    strained_since_ = now;
  }
  const bool lasting = strained_since_ && now - *strained_since_ >= lasting_strain;
  if (!lasting && admitted_share_ == 1) return;
  // Half of the correction at a time, and a bounded one, because readings lag behind it.
  admitted_share_ /= std::sqrt(std::clamp(ratio, 0.6, 1.5));
  admitted_share_ = std::clamp(admitted_share_, least_admitted_share, 1.0);
}

std::optional<Duration> SystemGuard::shed(Priority priority) {
  ++offered_[static_cast<std::size_t>(priority)];
  if (admitted_share_ == 1 || in_flight_ <= useful_in_flight_) return std::nullopt;
  if (!std::bernoulli_distribution(chance_of_shedding(priority))(random_)) return std::nullopt;
  const double drain = periods_.empty() ? 0 : in_flight_ / periods_.back().throughput;
  return spread_retry_after(drain, random_);
}

void SystemGuard::call_started() {
  ++in_flight_;
}

void SystemGuard::call_ended(std::optional<Duration> latency) {
  if (in_flight_ > 0) --in_flight_;
  if (!latency) return;
  ++answers_;
  total_latency_ += *latency;
}

// A period lasts until a call ends in it, so a slow service's throughput is not overstated.
void SystemGuard::close_period(Instant now) {
  if (answers_ > 0 && period_start_ && now > *period_start_) {
    periods_.push_back(
        {now, answers_ / to_seconds(now - *period_start_), to_seconds(total_latency_) / answers_});
  }
  if (answers_ > 0 || in_flight_ == 0 || !period_start_) period_start_ = now;
  answers_ = 0;
  total_latency_ = {};

  while (!periods_.empty() && now - periods_.front().end > period_memory) periods_.pop_front();
  useful_in_flight_ = periods_.empty()
                          ? 0
                          : std::ranges::max(periods_, {}, &Period::throughput).throughput *
                                std::ranges::min(periods_, {}, &Period::latency).latency;
}

// The highest ratio of a reading to its threshold.
double SystemGuard::strain(const SystemReading& reading) const {
  double ratio = 0;
  if (settings_.cpu && reading.cpu) ratio = *reading.cpu / *settings_.cpu;
  if (settings_.load && reading.load) ratio = std::max(ratio, *reading.load / *settings_.load);
  // One slow answer before a silence is not lasting slowness.
  const bool latency_is_current = !periods_.empty() && periods_.back().end == period_start_;
  if (settings_.latency && latency_is_current) {
    ratio = std::max(ratio, periods_.back().latency / to_seconds(*settings_.latency));
  }
  return ratio;
}

// The share to shed is taken from the lowest priority, and only what is missing from the next.
double SystemGuard::chance_of_shedding(Priority priority) const {
  const auto rank = static_cast<std::size_t>(priority);
  double excess = (1 - admitted_share_) * std::accumulate(offered_.begin(), offered_.end(), 0.0);
  for (std::size_t lower = rank + 1; lower < priority_count; ++lower) excess -= offered_[lower];
  return std::clamp(excess / offered_[rank], 0.0, 1.0);
}

}  // namespace spillway::overload
