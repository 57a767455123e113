#include "selectors.hpp"

#include <fmt/format.h>

#include <set>

#include "http_terms.hpp"
#include "network.hpp"
#include "shapes.hpp"
#include "spillway/http/text.hpp"
#include "spillway/routing/matcher.hpp"
#include "spillway/routing/written_key.hpp"
#include "words.hpp"

namespace spillway::config {
namespace {

using routing::KeySource;
using routing::PathPattern;

std::string read_path_pattern(const YamlNode& value) {
  std::string text = read_text(value);
  if (!text.starts_with('/')) reject(value, "must start with /");
  if (text.find_first_of("?#;") != std::string::npos) {
    reject(value, "has a query, a fragment or a ;parameter, which matching ignores; remove it");
  }
  std::set<std::string> params;
  const PathPattern pattern(text, PathPattern::Extent::whole);
  for (const auto& [segment, is_param] : pattern.segments()) {
    if (is_param) {
      if (!is_token(segment) || segment.find('*') != std::string::npos) {
        reject(value, "needs a plain name between the braces, like {id}");
      }
      if (!params.insert(segment).second) reject(value, "names one parameter twice");
    } else if (segment.find_first_of("{}") != std::string::npos || segment.starts_with(':')) {
      reject(value, "needs each parameter as a whole segment, like \"/items/{id}\"; or use regex");
    } else if (segment.find('*') != std::string::npos) {
      reject(value, "has a *, which is no wildcard; use prefix, a {name} segment or regex");
    } else if (segment == "." || segment == "..") {
      reject(value, "has a dot segment, and those are resolved before matching");
    }
  }
  return text;
}

std::string read_regex(const YamlNode& value) {
  std::string regex = read_text(value);
  if (const auto problem = routing::regex_problem(regex)) {
    // RE2 quotes the expression, which may hold a secret.
    const std::string cause = value.text == value.written ? ": " + *problem : "";
    reject(value, "is not a regular expression in RE2's syntax" + cause);
  }
  return regex;
}

std::string read_host(const YamlNode& value) {
  std::string host = lower_case(read_text(value));
  std::string_view name = host;
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  if (http::Address::parse(name)) return host;
  if (name.starts_with("*.")) name.remove_prefix(2);
  if (!is_token(name) || name.find('*') != std::string_view::npos) {
    reject(value,
           "is not a host like api.example.com or \"*.example.com\", with no scheme or port");
  }
  return host;
}

void read_match_keys(const YamlNode& map, routing::Match& match, KnownKeys keys = {}) {
  require_value(map);
  keys.insert(keys.begin(), {{"path", into(match.path, read_path_pattern)},
                             {"prefix", into(match.prefix, read_path_pattern)},
                             {"regex", into(match.regex, read_regex)},
                             {"host", into(match.hosts, list_of(read_host))},
                             {"methods", into(match.methods, read_methods)},
                             {"headers", into(match.headers, read_fields_to_match)}});
  read_keys(map, keys);
  if (match.path) forbid(map, {"prefix"}, "makes no sense beside path; keep one of the two");
}

auto callers_in(const Scope& scope) {
  return [&scope](const YamlNode& value) {
    const KeySource& caller = scope.rules.caller;
    std::string key = read_written_key(value, {&caller, 1});
    if (caller.kind == KeySource::Kind::ip) require_trusted_proxies(value, scope);
    return key;
  };
}

// A list that may be empty, as a deny list is between incidents.
template <class Value, class Read>
std::function<void(const YamlNode&)> append_each(std::vector<Value>& values, Read read) {
  return [&values, read](const YamlNode& list) {
    require_value(list);
    for (const YamlNode* item : items_of(list)) values.push_back(read(*item));
  };
}

}  // namespace

routing::Match read_match(const YamlNode& map) {
  routing::Match match;
  read_match_keys(map, match);
  return match;
}

routing::Condition read_condition(const YamlNode& map, const Scope& scope) {
  routing::Condition when;
  read_match_keys(map, when.match,
                  {{"callers", into(when.callers, list_of(callers_in(scope)))},
                   {"not_callers", append_each(when.not_callers, callers_in(scope))},
                   {"entry", into(when.entries, list_of(read_text))}});
  if (map.entries.empty()) fail(map, "there is no condition; add one or remove the key");
  if (!when.callers.empty()) {
    forbid(map, {"not_callers"}, "makes no sense beside callers, which leaves out all others");
  }
  return when;
}

routing::ClientList read_client_list(const YamlNode& map, const Scope& scope) {
  routing::ClientList list;
  if (map.entries.empty()) fail(map, "expected {ips: [...]}, {callers: [...]} or both");
  read_keys(map, {{"ips", append_each(list.ips, read_address_range)},
                  {"callers", append_each(list.callers, callers_in(scope))}});
  if (!list.ips.empty()) require_trusted_proxies(*map.find("ips"), scope);
  return list;
}

KeySource read_key_source(const YamlNode& value) {
  if (value.kind == YamlNode::Kind::map) {
    fail(value, "write it with no space after the colon, like \"header:X-Api-Key\"");
  }
  const std::string text = read_text(value);
  std::string_view name = text;
  YamlNode kind = value;
  kind.text = http::take_item(name, ':');
  KeySource source{one_of<KeySource::Kind>(routing::key_source_words, "a source of keys")(kind),
                   std::string(http::trim(name))};
  const std::string_view word = word_for(source.kind, routing::key_source_words);
  const bool needs_name = source.kind >= KeySource::Kind::header;
  if (needs_name == source.name.empty()) {
    reject(value, fmt::format("must be written {}{}", word, needs_name ? ":NAME" : " alone"));
  }
  if (source.kind == KeySource::Kind::header) source.name = visible_field_name(value, source.name);
  if (source.name.find_first_of(",;=&") != std::string::npos) {
    reject(value, "is not one name; write a combined key as a list, like [ip, \"query:user\"]");
  }
  return source;
}

std::string key_source_text(const KeySource& source) {
  return fmt::format("{}{}{}", word_for(source.kind, routing::key_source_words),
                     source.name.empty() ? "" : ":", source.name);
}

bool names_param(const routing::Match& match, std::string_view name) {
  const std::string written = match.path.value_or(match.prefix.value_or("/"));
  return PathPattern(written, PathPattern::Extent::whole).position_of(name).has_value();
}

std::string read_written_key(const YamlNode& value, std::span<const KeySource> sources) {
  std::string key = read_text(value);
  if (routing::is_written_as_digest(key)) {
    if (!routing::written_digest(key)) reject(value, "needs 64 hex digits after sha256:");
    return "sha256:" + lower_case(key.substr(key.size() - 64));
  }
  if (routing::written_values(key, sources)) return key;
  if (sources.size() > 1) {
    reject(value, "needs a fitting value for each part of per, with commas between them");
  }
  reject(value,
         "is not a single address, and here clients are known by address; to know them by name, "
         "set caller or per to a source like header:X-Api-Key");
}

void require_trusted_proxies(const YamlNode& at, const Scope& scope) {
  if (scope.states_trusted_proxies) return;
  fail(at,
       "this goes by the client's address, so the file must state trusted_proxies: the ranges of "
       "your load balancers, or [] if clients connect directly");
}

}  // namespace spillway::config
