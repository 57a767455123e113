// What the rules say about a service's capacity. Plain values, already validated.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spillway/limit/time.hpp"

namespace spillway::overload {

enum class Priority : std::uint8_t { critical, normal, low };
inline constexpr std::size_t priority_count = 3;

struct GateSettings {
  std::optional<std::uint32_t> concurrency;  // absent: adaptive
  std::uint32_t queue_size = 1024;
  Duration max_wait = std::chrono::seconds(1);
};

struct SystemSettings {
  std::optional<double> cpu;  // a share of the cgroup's quota
  std::string cgroup;
  std::optional<double> load;
  std::optional<Duration> latency;

  bool has_rules() const { return cpu || load || latency; }
};

}  // namespace spillway::overload
