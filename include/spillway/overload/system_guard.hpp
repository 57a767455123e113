// The `system` rules: sheds a share of requests while the service stays above a threshold. Not
// thread-safe: the admission lock guards it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <random>

#include "spillway/overload/settings.hpp"

namespace spillway::overload {

struct SystemReading {
  std::optional<double> cpu;  // the share of its quota used since the last reading
  std::optional<double> load;
};

class SystemGuard {
 public:
  SystemGuard(const SystemSettings& settings, std::uint64_t seed);
  void reconfigure(const SystemSettings& settings);

  // About four times a second.
  void observe(const SystemReading& reading, Instant now);

  // If the request is to be shed, its Retry-After.
  std::optional<Duration> shed(Priority priority);
  void call_started();
  void call_ended(std::optional<Duration> latency);

 private:
  struct Period {
    Instant end;
    double throughput = 0;  // calls a second
    double latency = 0;     // the mean, in seconds
  };

  void close_period(Instant now);
  double strain(const SystemReading& reading) const;
  double chance_of_shedding(Priority priority) const;

  SystemSettings settings_;
  std::minstd_rand random_;
  std::uint32_t in_flight_ = 0;
  std::array<double, priority_count> offered_{};  // fading counts of requests

  std::optional<Instant> period_start_;
  std::uint32_t answers_ = 0;
  Duration total_latency_{};
  std::deque<Period> periods_;
  double useful_in_flight_ = 0;  // best throughput x best latency

  std::optional<Instant> strained_since_;
  double admitted_share_ = 1;
};

}  // namespace spillway::overload
