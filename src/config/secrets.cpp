#include "spillway/config/secrets.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/range/adaptor/reversed.hpp>

#include "environment.hpp"
#include "shapes.hpp"

namespace spillway::config {

std::string concealed(const Settings& settings, std::string message) {
  // Backwards, a text comes before those that it begins with.
  for (const auto& [text, written] : boost::adaptors::reverse(settings.unexpanded)) {
    if (text.size() >= shortest_secret) boost::replace_all(message, text, written);
  }
  return message;
}

bool reveals_environment(const Settings& settings, std::string_view text) {
  const std::string lowered = lower_case(text);
  return std::ranges::any_of(settings.unexpanded, [&](const auto& entry) {
    const std::string value = lower_case(entry.first);
    return value.size() >= shortest_secret ? lowered.find(value) != std::string::npos
                                           : lowered == value;
  });
}

}  // namespace spillway::config
