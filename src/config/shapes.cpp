#include "shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "spillway/http/text.hpp"

namespace spillway::config {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool is_same = http::to_lower(letter) == http::to_lower(b[j - 1]);
      const std::size_t replaced = diagonal + (is_same ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

[[noreturn]] void reject_unknown_key(const YamlNode& map, const YamlNode& key,
                                     const KnownKeys& keys) {
  std::vector<std::string_view> names(keys.size());
  std::ranges::transform(keys, names.begin(), &KnownKey::name);
  const bool lacks_space = key.text.find(':') != std::string::npos;
  fail(key, fmt::format("unknown key {} {}; {}", quote(key.written),
                        map.label.empty() ? "at the top level" : "under " + quote(map.label),
                        lacks_space ? "put a space after the colon" : suggest(key.text, names)));
}

}  // namespace

std::string suggest(std::string_view given, std::span<const std::string_view> choices) {
  given = given.substr(0, 128);
  std::string_view nearest;
  std::size_t least = std::clamp<std::size_t>(given.size() / 2, 1, 3) + 1;
  for (const std::string_view choice : choices) {
    const std::size_t distance = edit_distance(given, choice);
    if (distance < least) nearest = choice;
    least = std::min(least, distance);
  }
  if (!nearest.empty()) return fmt::format("did you mean {}?", quote(nearest));
  constexpr std::size_t most_listed = 30;
  return fmt::format("expected one of: {}{}",
                     fmt::join(choices.first(std::min(choices.size(), most_listed)), ", "),
                     choices.size() > most_listed ? ", ..." : "");
}

const std::vector<YamlNode::Entry>& entries_of(const YamlNode& map) {
  if (map.kind == YamlNode::Kind::scalar) {
    reject(map, "is a single value; expected keys, each like key: value");
  }
  if (map.kind == YamlNode::Kind::list) fail(map, "expected keys, not a list; remove the dashes");
  return map.entries;
}

void read_keys(const YamlNode& map, const KnownKeys& keys) {
  for (const YamlNode::Entry& entry : entries_of(map)) {
    if (std::ranges::find(keys, entry.key->text, &KnownKey::name) == keys.end()) {
      reject_unknown_key(map, *entry.key, keys);
    }
  }
  for (const KnownKey& key : keys) {
    const YamlNode* value = map.find(key.name);
    if (value != nullptr || key.is_always_read) key.read(value ? *value : YamlNode());
  }
}

void require_key(const YamlNode& map, std::string_view key, std::string_view example) {
  if (map.find(key) == nullptr)
    fail(map, fmt::format("{0} is missing; add {0}: {1}", key, example));
}

void forbid(const YamlNode& map, std::initializer_list<std::string_view> keys,
            std::string_view reason) {
  for (const YamlNode::Entry& entry : map.entries) {
    if (std::ranges::find(keys, entry.key->text) != keys.end()) reject(*entry.key, reason);
  }
}

void require_value(const YamlNode& value) {
  if (value.kind != YamlNode::Kind::nothing) return;
  fail(value, "the value is missing; give one, indented if it is on the next line");
}

std::vector<const YamlNode*> items_of(const YamlNode& list, std::size_t most) {
  if (list.kind == YamlNode::Kind::scalar || list.kind == YamlNode::Kind::map) return {&list};
  if (list.items.size() > most) {
    fail(*list.items[most], fmt::format("the list may have at most {} items", most));
  }
  return list.items;
}

std::string read_verbatim(const YamlNode& value) {
  require_value(value);
  if (value.kind != YamlNode::Kind::scalar) {
    fail(value, "expected a single value; quote it if it has braces, brackets or \": \"");
  }
  return value.text;
}

std::string without_outer_spaces(std::string text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.erase(text.find_last_not_of(spaces) + 1);
  text.erase(0, text.find_first_not_of(spaces));
  return text;
}

std::string read_text(const YamlNode& value) {
  std::string text = without_outer_spaces(read_verbatim(value));
  if (text.empty()) reject(value, "is empty; give a value");
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
    reject(value, "holds a line break or another control character");
  }
  // YAML would keep these as part of the value, which then matches nothing.
  if (text.starts_with("\u201c") || text.starts_with("\u2018")) {
    reject(value, "is in typographic quotes; use plain ones");
  }
  if (text.find("\u00a0") != std::string::npos) {
    reject(value, "holds a no-break space; use a plain one");
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), http::to_lower);
  return lower;
}

std::size_t read_word(const YamlNode& value, std::span<const std::string_view> words,
                      std::string_view what) {
  const std::string text = read_text(value);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (http::equals_ignoring_case(text, words[i])) return i;
  }
  reject(value, fmt::format("is not {}; {}", what, suggest(text, words)));
}

bool read_switch(const YamlNode& value) {
  constexpr std::array<std::string_view, 6> words{"true", "false", "yes", "no", "on", "off"};
  return read_word(value, words, "true or false") % 2 == 0;
}

}  // namespace spillway::config
