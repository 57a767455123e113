// The words of the rules file for each enumeration, in its order. Those that other modules need
// too stand beside their enumeration.
#pragma once

#include <array>
#include <string_view>

namespace spillway::config {

template <std::size_t Count>
using Words = std::array<std::string_view, Count>;

inline constexpr Words<4> algorithm_words{"sliding_window", "fixed_window", "token_bucket",
                                          "leaky_bucket"};
inline constexpr Words<3> limit_kind_words{"rate", "bandwidth", "concurrency"};
inline constexpr Words<3> priority_words{"critical", "normal", "low"};
inline constexpr Words<2> log_format_words{"text", "json"};

template <std::size_t Count, class Enum>
constexpr std::string_view word_for(Enum value, const Words<Count>& words) {
  return words[static_cast<std::size_t>(value)];
}

inline constexpr std::array<std::string_view, 3> scheme_words{"http", "https", "h2c"};

}  // namespace spillway::config
