#include "http_terms.hpp"

#include <algorithm>
#include <cctype>

#include "quantities.hpp"
#include "shapes.hpp"
#include "spillway/http/text.hpp"

namespace spillway::config {
namespace {

constexpr std::size_t max_field_value = 4096;
constexpr std::size_t max_fields = 64;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      names, [&](std::string_view other) { return http::equals_ignoring_case(name, other); });
}

bool belongs_to_connection(std::string_view name) {
  return is_among(name, {"Connection", "Content-Length", "Keep-Alive", "Proxy-Connection", "TE",
                         "Trailer", "Transfer-Encoding", "Upgrade"});
}

void require_field_name(const YamlNode& at, std::string_view name) {
  if (!is_token(name)) reject(at, "needs a header name of letters, digits and dashes");
}

char upper_letter(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c;
}

std::string read_method(const YamlNode& value) {
  const std::string method = read_text(value);
  if (!is_token(method) || method == "*") {
    reject(value, "is not a method; write them like [GET, POST], or leave the key out");
  }
  return upper_case(method);
}

limit::StatusSet read_status_range(const YamlNode& value) {
  const std::string text = lower_case(read_text(value));
  const auto bound = [&](std::string_view part, char filler) {
    YamlNode digits = value;
    digits.text = part;
    if (part.ends_with("xx")) std::ranges::replace(digits.text, 'x', filler);
    return read_whole(digits, 100, 599);
  };
  std::string_view last = text;
  const std::string_view first = http::take_item(last, '-');
  const std::uint64_t end = bound(last.empty() ? first : last, '9');
  limit::StatusSet statuses;
  for (std::uint64_t status = bound(first, '0'); status <= end; ++status) statuses.set(status);
  if (statuses.none()) reject(value, "is an empty range; write the lower status first");
  return statuses;
}

template <class ReadName>
std::vector<routing::NamedValue> read_fields(const YamlNode& map, const ReadName& read_name) {
  std::vector<routing::NamedValue> fields;
  for (const auto& [key, value] : entries_of(map)) {
    if (fields.size() == max_fields)
      reject(*key, "is one too many; at most 64 headers are allowed");
    const std::string name = read_name(*key);
    if (std::ranges::any_of(fields,
                            [&](const auto& field) { return is_among(name, {field.name}); })) {
      reject(*key, "is repeated in other letter case; keep one of the two");
    }
    fields.push_back({name, read_text(*value)});
    if (fields.back().value.size() > max_field_value) fail(*value, "the value is longer than 4KiB");
  }
  return fields;
}

std::string read_name_to_send(const YamlNode& key) {
  require_field_name(key, key.text);
  if (belongs_to_connection(key.text) || is_among(key.text, {"Spillway-Reason"})) {
    reject(key, "is set by Spillway itself; remove it");
  }
  return key.text;
}

}  // namespace

std::string upper_case(std::string text) {
  std::ranges::transform(text, text.begin(), upper_letter);
  return text;
}

bool is_token(std::string_view text) {
  constexpr std::string_view signs = "!#$%&'*+-.^_`|~";
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           signs.find(c) != std::string_view::npos;
  });
}

std::vector<std::string> read_methods(const YamlNode& list) {
  return list_of(read_method)(list);
}

limit::StatusSet read_statuses(const YamlNode& list) {
  require_value(list);
  limit::StatusSet statuses;
  for (const YamlNode* item : items_of(list)) statuses |= read_status_range(*item);
  return statuses;
}

std::string visible_field_name(const YamlNode& at, std::string_view name) {
  require_field_name(at, name);
  if (is_among(name, {"Host"})) reject(at, "is not read as a header; use host instead");
  if (belongs_to_connection(name) || is_among(name, {"Expect"})) {
    reject(at, "names a header of the connection, which rules never see");
  }
  std::string spelled = lower_case(name);
  for (std::size_t i = 0; i < spelled.size(); ++i) {
    if (i == 0 || spelled[i - 1] == '-') spelled[i] = upper_letter(spelled[i]);
  }
  return spelled;
}

std::vector<routing::NamedValue> read_fields_to_match(const YamlNode& map) {
  require_value(map);
  return read_fields(map, [](const YamlNode& key) { return visible_field_name(key, key.text); });
}

std::vector<routing::NamedValue> read_fields_to_send(const YamlNode& map) {
  return read_fields(map, read_name_to_send);
}

std::vector<routing::NamedValue> read_refusal_fields(const YamlNode& map,
                                                     std::vector<routing::NamedValue> inherited) {
  const auto read_name = [](const YamlNode& key) {
    if (is_among(key.text, {"Cache-Control", "Content-Encoding", "Content-Type", "RateLimit",
                            "RateLimit-Policy", "Retry-After"})) {
      reject(key, "is decided by Spillway on every refusal; remove it");
    }
    return read_name_to_send(key);
  };
  for (const routing::NamedValue& own : read_fields(map, read_name)) {
    std::erase_if(inherited, [&](const auto& field) { return is_among(own.name, {field.name}); });
    inherited.push_back(own);
  }
  return inherited;
}

}  // namespace spillway::config
