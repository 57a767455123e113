#include "quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <span>

#include "shapes.hpp"
#include "spillway/http/text.hpp"

namespace spillway::config {
namespace {

struct Unit {
  std::string_view names;  // the first is the one that is written back
  double factor;
};

constexpr std::array<Unit, 6> time_units{{
    {"day,days,d", 86400e9},
    {"h,hr,hrs,hour,hours", 3600e9},
    {"min,m,mins,minute,minutes", 60e9},
    {"s,sec,secs,second,seconds", 1e9},
    {"ms,msec,millisecond,milliseconds", 1e6},
    {"us,\u00b5s", 1e3},
}};
constexpr std::array<Unit, 9> size_units{{
    {"TiB,Ti", 0x1p40},
    {"TB", 1e12},
    {"GiB,Gi", 0x1p30},
    {"GB", 1e9},
    {"MiB,Mi", 0x1p20},
    {"MB", 1e6},
    {"KiB,Ki", 0x1p10},
    {"kB", 1e3},
    {"B,byte,bytes", 1},
}};
constexpr double longest_nanoseconds = 366 * 86400e9;

// A quantity's text, read from left to right.
class QuantityText {
 public:
  QuantityText(const YamlNode& value, std::string_view expected)
      : value_(value), expected_(expected), text_(read_text(value)) {
    std::erase(text_, '_');
    rest_ = text_;
    if (text_.find(',') != std::string::npos) refuse("has a comma, which is ambiguous");
    if (text_.starts_with('-')) refuse("is negative");
  }
  QuantityText(const QuantityText&) = delete;
  QuantityText& operator=(const QuantityText&) = delete;

  bool is_done() const { return rest_.empty(); }
  bool is_at_number() const { return rest_.find_first_of("0123456789.") == 0; }
  bool is_at(char sign) const { return rest_.starts_with(sign); }

  bool take(char sign) {
    if (!is_at(sign)) return false;
    rest_ = http::trim(rest_.substr(1));
    return true;
  }

  double take_number() {
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (!is_at_number() || error != std::errc()) refuse("is not understood");
    rest_ = http::trim(rest_.substr(static_cast<std::size_t>(end - rest_.data())));
    return number;
  }

  double take_unit(std::span<const Unit> units) {
    if (is_done()) refuse("has no unit");
    const std::string_view name = rest_.substr(0, rest_.find_first_of("0123456789./ "));
    rest_ = http::trim(rest_.substr(name.size()));
    for (const Unit& unit : units) {
      for (std::string_view names = unit.names; !names.empty();) {
        if (http::equals_ignoring_case(http::take_item(names), name)) return unit.factor;
      }
    }
    refuse("has an unknown unit");
  }

  double take_bytes() {
    const double number = take_number();
    return std::round(is_done() || is_at('/') ? number : number * take_unit(size_units));
  }

  // "2s" or "1h30min", which ends the text.
  double take_nanoseconds() {
    double nanoseconds = 0;
    while (!is_done()) {
      const double number = take_number();
      nanoseconds += number * take_unit(time_units);
    }
    return nanoseconds;
  }

  // "/s" or a slash and a duration, which ends the text.
  double take_period() {
    if (!take('/')) refuse(is_done() ? "has no unit of time" : "is not understood");
    const double period = std::round(is_at_number() ? take_nanoseconds() : take_unit(time_units));
    finish();
    if (period < 1e6 || period > longest_nanoseconds) refuse("needs a period from 1ms to 366 days");
    return period;
  }

  void finish() const {
    if (!is_done()) refuse("is not understood");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    reject(value_, fmt::format("{}; write {}", cause, expected_));
  }

 private:
  const YamlNode& value_;
  std::string_view expected_;
  std::string text_;
  std::string_view rest_;
};

template <class Bound>
[[noreturn]] void reject_range(const YamlNode& value, const Bound& least, const Bound& most) {
  reject(value, fmt::format("is out of range; it must be from {} to {}", least, most));
}

// A fractional count stretches the period until the count is whole.
limit::Rate finish_rate(QuantityText& text, double count, double most) {
  const double period = text.take_period();
  constexpr std::uint64_t million = 1'000'000;
  if (count > most) text.refuse(fmt::format("is above {:.0f} in one period", most));
  if (count == std::floor(count) && count > 0) {
    return {static_cast<std::uint64_t>(count), Duration(std::llround(period))};
  }
  const auto millionths = static_cast<std::uint64_t>(std::llround(count * million));
  if (millionths == 0) text.refuse("would let nothing through, which is what deny and degraded do");
  const std::uint64_t common = std::gcd(millionths, million);
  const std::uint64_t stretch = million / common;
  if (period * static_cast<double>(stretch) > longest_nanoseconds) {
    text.refuse("comes to a whole number only over more than 366 days");
  }
  return {millionths / common, Duration(std::llround(period)) * static_cast<std::int64_t>(stretch)};
}

std::string in_largest_unit(double amount, std::span<const Unit> units) {
  const auto divides = [&](const Unit& unit) { return std::fmod(amount, unit.factor) == 0; };
  const auto found = std::ranges::find_if(units, divides);
  Unit unit = found == units.end() || amount == 0 ? units.back() : *found;
  return fmt::format("{}{}", amount / unit.factor, http::take_item(unit.names));
}

}  // namespace

double read_number(const YamlNode& value, double least, double most) {
  QuantityText text(value, "a plain number");
  const double number = text.take_number();
  text.finish();
  if (number < least || number > most) reject_range(value, least, most);
  return number;
}

std::uint64_t read_whole(const YamlNode& value, std::uint64_t least, std::uint64_t most) {
  const double number = read_number(value, static_cast<double>(least), static_cast<double>(most));
  if (number != std::floor(number)) reject(value, "is not a whole number");
  // In much of the world, 1.000 is a thousand.
  if (read_text(value).ends_with(".000")) reject(value, "is ambiguous; write it without the dot");
  return static_cast<std::uint64_t>(number);
}

double read_ratio(const YamlNode& value) {
  QuantityText text(value, "a share above 0 and up to 1, like 0.5 or 50%");
  double ratio = text.take_number();
  if (text.take('%')) ratio /= 100;
  text.finish();
  if (ratio <= 0 || ratio > 1) text.refuse("is out of range");
  return ratio;
}

Duration read_wait(const YamlNode& value) {
  if (read_text(value) == "0") return {};
  QuantityText text(value, "a duration like 250ms, 2s, 5min or 1h");
  const double nanoseconds = text.take_nanoseconds();
  if (nanoseconds > longest_nanoseconds) text.refuse("is longer than 366 days");
  return Duration(std::llround(nanoseconds));
}

Duration read_span(const YamlNode& value) {
  const Duration span = read_wait(value);
  if (span < std::chrono::milliseconds(1)) reject(value, "is too short; it must be at least 1ms");
  return span;
}

std::uint64_t read_size(const YamlNode& value, std::uint64_t least, std::uint64_t most) {
  QuantityText text(value, "a size like 512B, 64KiB, 1MiB or 10MB");
  const double bytes = text.take_bytes();
  text.finish();
  if (bytes < static_cast<double>(least) || bytes > static_cast<double>(most)) {
    reject_range(value, size_text(least), size_text(most));
  }
  return static_cast<std::uint64_t>(bytes);
}

limit::Rate read_rate(const YamlNode& value) {
  QuantityText text(value, "a rate like 100/s, 60/min, 100/10s or 1000/day");
  return finish_rate(text, text.take_number(), 1e12);
}

limit::Rate read_byte_rate(const YamlNode& value) {
  QuantityText text(value, "bytes in a period, like 64KiB/s or 1MiB/s");
  return finish_rate(text, text.take_bytes(), 0x1p40);
}

double read_least_byte_rate(const YamlNode& value) {
  if (read_text(value) == "0") return 0;
  QuantityText text(value, "bytes in a period, like 1KiB/s, or 0 for none");
  const double bytes = text.take_bytes();
  const double rate = bytes / (text.take_period() / 1e9);
  if (rate > 0x1p30) text.refuse("is above 1GiB/s");
  return rate;
}

std::string duration_text(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  return in_largest_unit(static_cast<double>(duration.count()), time_units);
}

std::string size_text(std::uint64_t bytes) {
  return in_largest_unit(static_cast<double>(bytes), size_units);
}

}  // namespace spillway::config
