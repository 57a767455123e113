#include "environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "shapes.hpp"
#include "spillway/http/text.hpp"

namespace spillway::config {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
}

std::string_view look_up_variable(const YamlNode& scalar, std::string_view reference) {
  const std::size_t separator = reference.find(":-");
  const std::string name(http::trim(reference.substr(0, separator)));
  if (!is_variable_name(name) || reference.find("${") != std::string_view::npos) {
    reject(scalar, "is not ${NAME} or ${NAME:-default}; write $${ for a plain ${");
  }
  const char* value = std::getenv(name.c_str());
  if (separator != std::string_view::npos && (value == nullptr || *value == '\0')) {
    return reference.substr(separator + 2);
  }
  if (value == nullptr) {
    fail(scalar, fmt::format("the environment variable {0} is not set; set it, or write "
                             "${{{0}:-default}}",
                             name));
  }
  return value;
}

// Each ${…} in a text that expands without a fault.
std::vector<std::string_view> references_of(std::string_view written) {
  std::vector<std::string_view> references;
  for (auto at = written.find("${"); at != std::string_view::npos;
       at = written.find("${", at + 2)) {
    if (at > 0 && written[at - 1] == '$') continue;
    const std::size_t end = std::min(written.find('}', at), written.size() - 1);
    references.push_back(written.substr(at, end + 1 - at));
    at = end - 1;
  }
  return references;
}

}  // namespace

std::string expand_environment(const YamlNode& scalar) {
  std::string expanded;
  std::string_view rest = scalar.written;
  while (!rest.empty()) {
    if (rest.starts_with("$${")) {
      expanded += "${";
      rest.remove_prefix(3);
    } else if (rest.starts_with("${")) {
      const std::size_t end = rest.find('}');
      if (end == std::string_view::npos) reject(scalar, "has a ${ that is not closed");
      expanded += look_up_variable(scalar, rest.substr(2, end - 2));
      rest.remove_prefix(end + 1);
    } else {
      expanded += rest.front();
      rest.remove_prefix(1);
    }
  }
  return expanded;
}

// Whole values come first. They are also met in lower case, as hosts are, and a variable's part of
// one by itself, as in a request's path.
std::map<std::string, std::string> unexpanded_texts(const std::deque<YamlNode>& nodes) {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> variants;
  for (const YamlNode& node : nodes) {
    if (node.text == node.written) continue;
    const std::string text = without_outer_spaces(node.text);
    texts.emplace(text, without_outer_spaces(node.written));
    variants.emplace(lower_case(text), without_outer_spaces(node.written));
    for (const std::string_view reference : references_of(node.written)) {
      const std::string value = expand_environment({.written = std::string(reference)});
      const std::string part = without_outer_spaces(value);
      if (part.size() >= shortest_secret) variants.emplace(part, reference);
    }
  }
  texts.merge(variants);
  return texts;
}

bool reads_environment(std::string_view written) {
  return !references_of(written).empty();
}

}  // namespace spillway::config
