// One request as a log tells of it, whatever the log's format. A plain value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spillway/http/head.hpp"
#include "spillway/http/reason.hpp"
#include "spillway/limit/time.hpp"

namespace spillway::simulate {

// A replay keeps an outcome as its index.
inline constexpr std::size_t forwarded = http::Outcome::forwarded().index();
inline constexpr std::size_t client_left = http::Outcome::client_left().index();

constexpr std::size_t outcome_of(http::Reason reason) {
  return http::Outcome(reason).index();
}

// An entry's texts, as views.
struct EntryTexts {
  std::string_view client;
  http::Head request;
  std::vector<http::Field> response_fields;
};

struct Entry {
  enum class Text : char { client, method, target, host, request_field, response_field, value };

  Duration time{};                  // since 1970
  Duration grain{};                 // a second or a minute if the time has no finer part
  std::optional<Duration> latency;  // up to the response head
  Duration rest{};                  // from there to the end or, with no call, from the arrival
  std::uint64_t bytes = 0;
  std::uint32_t status = 0;
  std::optional<std::uint8_t> outcome;  // only Spillway's own log has it
  std::string texts;                    // packed, as very many entries wait to be sorted

  // A field's name is followed by its `value`.
  void add(Text kind, std::string_view text);
  void unpack(EntryTexts& out) const;
};

}  // namespace spillway::simulate
