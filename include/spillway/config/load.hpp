// Turns a rules file, or the command line that stands in for one, into settings.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "spillway/config/settings.hpp"

namespace spillway::config {

inline constexpr std::size_t max_file_size = std::size_t{4} << 20;

// what() is "FILE:LINE:COLUMN: cause", or names the file or option where there is no line.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An Error that has a place in the file.
struct Misplaced : Error {
  Misplaced(std::string_view file_name, int at_line, int at_column, std::string why);

  int line;
  int column;
  std::string cause;
};

// These throw Error and nothing else.
std::string read_rules_file(const std::filesystem::path& file);
Settings parse_rules(const std::string& text, std::string_view file_name);
Settings load_rules(const std::filesystem::path& file);
Settings settings_for_upstream(std::string_view url, std::string_view source = "--upstream");
ListenAddress parse_listen_option(std::string_view option, std::string_view text);
Duration parse_duration_option(std::string_view option, std::string_view text);

// A short digest of a rules file.
std::string version_of(std::string_view text);

// A message if an upstream is Spillway's own listener, so that requests would go round in a circle.
std::optional<std::string> find_forwarding_loop(const routing::Rules& rules,
                                                const ListenAddress& listen);

}  // namespace spillway::config
