#include "resource.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "spelling.hpp"
#include "spillway/http/text.hpp"

namespace spillway::sentinel {
namespace {

// The name in {id}, {id:\d+} or :id.
std::optional<std::string> param_in(std::string_view segment) {
  static const RE2 form(R"(\{(\w+)(?::.*)?\}|:(\w+))");
  std::string braced;
  std::string bare;
  if (!RE2::FullMatch(std::string(segment), form, &braced, &bare)) return std::nullopt;
  return braced + bare;
}

void set_path(routing::Match& match, std::string_view pattern) {
  std::string path;
  bool is_prefix = false;
  int wildcards = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string_view segment = http::take_item(rest, '/');
    const std::optional<std::string> param = param_in(segment);
    if (segment.empty()) continue;
    if (segment == "**" && rest.empty()) {
      is_prefix = true;
    } else if (param && path.find("{" + *param + "}") == std::string::npos) {
      path += "/{" + *param + "}";
    } else if (param || segment == "*") {
      path += fmt::format("/{{any{}}}", ++wildcards);
    } else if (segment.find_first_of("*{}") != std::string_view::npos || segment[0] == ':') {
      match.regex = "^" + regex_of_pattern(pattern) + "$";
      return;
    } else {
      path.append("/").append(segment);
    }
  }
  (is_prefix ? match.prefix : match.path) = path.empty() ? "/" : path;
}

}  // namespace

std::optional<routing::Match> match_of_resource(std::string_view resource) {
  static const RE2 form(R"((?i:(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE) *[: ] *)?)"
                        R"((?:https?://([\w.-]+)(?::\d+)?)?(/[^?#;\x00-\x1f\x7f]*)?)");
  // A dot segment, or a disguise of what a path pattern gives a meaning to.
  static const RE2 unfit(R"((?i)/ *\.\.? *(/|$)|\\|%(2[AEF]|3A|5C|7[BD]))");
  std::string method;
  std::string host;
  std::string path;
  if (!RE2::FullMatch(std::string(resource), form, &method, &host, &path) ||
      (host.empty() && path.empty()) || RE2::PartialMatch(path, unfit)) {
    return std::nullopt;
  }
  routing::Match match;
  for (char& c : method) c = static_cast<char>(std::toupper(c));
  if (!method.empty()) match.methods = {method};
  if (!host.empty()) match.hosts = {lower_case(host)};
  set_path(match, path.empty() ? "/**" : path);
  return match;
}

routing::Match placeholder_match(std::string_view resource) {
  std::string path = "/";
  for (const unsigned char c : resource) {
    const bool is_plain = c > 127 || std::isalnum(c) != 0 || c == '-' || c == '_';
    path += is_plain ? static_cast<char>(c) : '_';
  }
  return {.path = path};
}

std::string regex_of_pattern(std::string_view pattern) {
  std::string regex;
  while (!pattern.empty()) {
    std::size_t length = 1;
    if (pattern.starts_with("/**")) {
      regex += "(/.*)?";
      length = 3;
    } else if (pattern[0] == '*') {
      regex += "[^/]*";
    } else if (pattern[0] == '{' && pattern.find('}') != std::string_view::npos) {
      regex += "[^/]+";
      length = pattern.find('}') + 1;
    } else {
      regex += pattern[0] == '/' ? "/" : RE2::QuoteMeta(std::string(1, pattern[0]));
    }
    pattern.remove_prefix(length);
  }
  return regex;
}

std::string match_text(const routing::Match& match) {
  std::vector<std::string> keys;
  if (match.path) keys.push_back("path: " + yaml_text(*match.path));
  if (match.prefix) keys.push_back("prefix: " + yaml_text(*match.prefix));
  if (match.regex) keys.push_back("regex: " + yaml_text(*match.regex));
  if (!match.hosts.empty()) keys.push_back("host: " + yaml_list(match.hosts));
  if (!match.methods.empty()) keys.push_back("methods: [" + match.methods[0] + "]");
  return fmt::format("{{{}}}", fmt::join(keys, ", "));
}

}  // namespace spillway::sentinel
