// The Prometheus metrics, built at scrape time from figures that are kept elsewhere.
#pragma once

#include <cstdint>
#include <string>

#include "spillway/admission/engine.hpp"
#include "spillway/telemetry/counters.hpp"

namespace spillway::telemetry {

struct ProcessFigures {
  std::string_view version;
  std::uint64_t reloads_succeeded = 0;
  std::uint64_t reloads_failed = 0;
  bool last_reload_succeeded = true;
  std::size_t connections = 0;
  std::size_t buffer_bytes = 0;
  std::uint64_t shed_for_connections = 0;
  std::uint64_t shed_for_memory = 0;
  std::uint64_t dropped_log_lines = 0;

  struct Cluster {
    bool connected = false;
    std::uint32_t replicas = 0;  // only without a cluster
    std::uint64_t outages = 0;
    std::uint64_t redis_calls = 0;
  } cluster;
  struct EnvoyCalls {
    std::uint64_t ok = 0;
    std::uint64_t over_limit = 0;
    std::uint64_t invalid = 0;
  } envoy_calls;
};

struct Scrape {
  const routing::Rules& rules;
  const Counters& counters;
  const admission::Status& status;
  const ProcessFigures& process;
};

inline constexpr std::string_view metrics_content_type = "text/plain; version=0.0.4; charset=utf-8";
std::string render_metrics(const Scrape& scrape);

}  // namespace spillway::telemetry
