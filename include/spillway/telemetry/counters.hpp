// What the workers count. Each writes only its own copy, with no lock and no atomic addition, and
// any thread may sum the copies.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "spillway/http/reason.hpp"
#include "spillway/routing/rules.hpp"

namespace spillway::telemetry {

class Counter {
 public:
  void add(std::uint64_t amount = 1) { value_.store(value() + amount, std::memory_order_relaxed); }
  std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

struct Histogram {
  static constexpr std::array<std::int64_t, 16> bounds_in_micros{
      500,     1'000,   2'500,     5'000,     10'000,    25'000,     50'000,     100'000,
      250'000, 500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000, 30'000'000, 60'000'000};

  void observe(Duration duration) {
    const std::int64_t micros = std::chrono::ceil<std::chrono::microseconds>(duration).count();
    std::size_t bucket = 0;
    while (bucket < bounds_in_micros.size() && micros > bounds_in_micros[bucket]) ++bucket;
    buckets[bucket].add();
    sum_in_micros.add(static_cast<std::uint64_t>(micros));
  }

  std::array<Counter, bounds_in_micros.size() + 1> buckets;
  Counter sum_in_micros;
};

inline constexpr std::size_t cache_line = 64;

struct alignas(cache_line) RouteCounters {
  std::array<Counter, http::Outcome::count> outcomes;
  std::array<Counter, 5> status_classes;
  Counter service_errors;  // forwarded, and answered with a 5xx
  // Apart, since quick refusals would hide how slow the service is.
  Histogram forwarded_duration;
  Histogram other_duration;
};

struct alignas(cache_line) UpstreamCounters {
  Histogram duration;
  Histogram queue_wait;
};

// The counters for one version of the rules, indexed like them.
struct Counters {
  template <class Counts>
  struct Named {
    std::string name;
    std::shared_ptr<std::vector<Counts>> by_worker;
  };

  // A route or upstream that `previous` knows by name goes on counting there.
  Counters(const routing::Rules& rules, std::size_t workers, const Counters* previous);

  std::vector<Named<RouteCounters>> routes;
  std::vector<Named<UpstreamCounters>> upstreams;
};

}  // namespace spillway::telemetry
