#include "spillway/config/load.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "document.hpp"
#include "environment.hpp"
#include "located.hpp"
#include "network.hpp"
#include "quantities.hpp"
#include "spillway/routing/router.hpp"
#include "top_level.hpp"

namespace spillway::config {
namespace {

template <class Read>
auto read_option(std::string_view option, std::string_view text, const Read& read) {
  try {
    return read(YamlNode{.kind = YamlNode::Kind::scalar,
                         .label = std::string(option),
                         .text = std::string(text),
                         .written = std::string(text)});
  } catch (const Fault& fault) {
    throw Error(fault.what());
  }
}

}  // namespace

std::string read_rules_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::array<char, 16384> block{};
  // One block past the bound is enough for parse_rules to refuse it.
  while (stream && text.size() <= max_file_size) {
    stream.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (!stream.is_open() || stream.bad()) {
    throw Error(fmt::format("{}: cannot read it: {}", file.string(), std::strerror(errno)));
  }
  return text;
}

std::string version_of(std::string_view text) {
  const routing::HashSecret digest = routing::hash_secret_from(text);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(4), ""));
}

Settings parse_rules(const std::string& text, std::string_view file_name) {
  try {
    if (text.size() > max_file_size)
      fail({}, "the file is larger than " + size_text(max_file_size));
    const std::deque<YamlNode> nodes = parse_document(text);
    Settings settings = read_settings(nodes.front());
    settings.version = version_of(text);
    settings.unexpanded = unexpanded_texts(nodes);
    return settings;
  } catch (const Fault& fault) {
    throw located(fault, text, file_name);
  }
}

Settings load_rules(const std::filesystem::path& file) {
  return parse_rules(read_rules_file(file), file.string());
}

Settings settings_for_upstream(std::string_view url, std::string_view source) {
  Settings settings = default_settings();
  settings.rules.upstreams.push_back({"app", read_option(source, url, read_origin)});
  settings.rules.routes.push_back({"default"});
  return settings;
}

ListenAddress parse_listen_option(std::string_view option, std::string_view text) {
  return read_option(option, text, read_listen_address);
}

Duration parse_duration_option(std::string_view option, std::string_view text) {
  return read_option(option, text, read_wait);
}

}  // namespace spillway::config
