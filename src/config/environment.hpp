// ${NAME} and ${NAME:-default} in one scalar. It runs after parsing, so that no value can change
// the file's structure.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "node.hpp"

namespace spillway::config {

// Shorter texts are no secrets, and would be found inside ordinary words.
inline constexpr std::size_t shortest_secret = 4;

std::string expand_environment(const YamlNode& scalar);
bool reads_environment(std::string_view written);
// For Settings::unexpanded.
std::map<std::string, std::string> unexpanded_texts(const std::deque<YamlNode>& nodes);

}  // namespace spillway::config
