// One worker's part of the access log: a JSON object a line, handed to the log thread in batches.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "spillway/admission/verdict.hpp"
#include "spillway/http/address.hpp"
#include "spillway/routing/logged_keys.hpp"
#include "spillway/telemetry/counters.hpp"

namespace spillway::telemetry {

struct AccessRecord {
  std::chrono::system_clock::time_point arrival;
  http::Address client;
  std::uint64_t caller = 0;  // a hash, since callers are often API keys
  std::string_view method;
  std::string_view host;
  std::string_view target;  // its query is not logged
  std::string_view route;
  http::Outcome outcome = http::Outcome::forwarded();
  unsigned status = 0;
  std::uint64_t bytes = 0;
  Duration duration{};
  std::optional<Duration> upstream_duration;
  std::optional<Duration> wait;  // before its first call
  std::span<const routing::LoggedKey> keys;
  std::span<const admission::LimitEffect> effects;
};

class AccessLog {
 public:
  ~AccessLog() { flush(); }

  bool empty() const { return count_ == 0; }
  void add(const AccessRecord& record);
  void flush();

 private:
  std::string lines_;
  std::size_t count_ = 0;
  std::chrono::sys_seconds second_;
  std::string second_text_;
};

}  // namespace spillway::telemetry
