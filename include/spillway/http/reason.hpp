// Why Spillway answered a request itself, and how a request ended. Plain values.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace spillway::http {

enum class Reason : std::uint8_t {
  rate_limit,
  concurrency_limit,
  queue_full,
  queue_timeout,
  system_load,
  breaker_open,
  degraded,
  drill,
  denied,
  upstream_error,
  upstream_timeout,
  bad_request,
};

struct ReasonTraits {
  std::string_view name;
  unsigned status;
  std::string_view grpc_status;
  std::string_view detail;
};

inline constexpr std::array<ReasonTraits, 12> reasons{{
    {"rate_limit", 429, "8", "The request is over a rate limit."},
    {"concurrency_limit", 429, "8", "Too many such requests are in progress."},
    {"queue_full", 503, "14", "The service is overloaded and its queue is full."},
    {"queue_timeout", 503, "14", "The service is overloaded and did not become free in time."},
    {"system_load", 503, "14", "The service is under too much load."},
    {"breaker_open", 503, "14", "The service is failing and is given time to recover."},
    {"degraded", 503, "14", "This route is switched off."},
    {"drill", 503, "14", "This failure was injected as a drill."},
    {"denied", 403, "7", "This client may not use this route."},
    {"upstream_error", 502, "14", "The service could not be reached or gave no valid answer."},
    {"upstream_timeout", 504, "4", "The service did not answer in time."},
    {"bad_request", 400, "13", "The request is not valid."},
}};

constexpr const ReasonTraits& traits(Reason reason) {
  return reasons[static_cast<std::size_t>(reason)];
}

// How a request ended: one of these two, or a reason for Spillway's own answer.
class Outcome {
 public:
  static constexpr std::size_t count = reasons.size() + 2;
  static constexpr Outcome forwarded() { return Outcome(count - 2); }
  static constexpr Outcome client_left() { return Outcome(count - 1); }

  constexpr explicit Outcome(std::size_t index) : index_(index) {}
  constexpr explicit Outcome(Reason reason) : index_(static_cast<std::size_t>(reason)) {}

  constexpr std::size_t index() const { return index_; }
  constexpr std::string_view name() const {
    if (index_ < reasons.size()) return reasons[index_].name;
    return index_ == forwarded().index_ ? "forwarded" : "client_left";
  }

 private:
  std::size_t index_;
};

}  // namespace spillway::http
