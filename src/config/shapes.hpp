// Reads maps, lists, texts and words from nodes. Everything here throws Fault at what does not fit.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "node.hpp"

namespace spillway::config {

// A key that a map may have. Its line in a table is all that the loader knows of it.
struct KnownKey {
  std::string_view name;
  std::function<void(const YamlNode&)> read;
  bool is_always_read = false;  // as if it had no value, when it is absent
};
using KnownKeys = std::vector<KnownKey>;

// Refuses unknown keys, then reads those that are given in the table's order, whatever the file's.
void read_keys(const YamlNode& map, const KnownKeys& keys);

template <class Target, class Read>
std::function<void(const YamlNode&)> into(Target& target, Read read) {
  return [&target, read](const YamlNode& value) { target = read(value); };
}

void require_key(const YamlNode& map, std::string_view key, std::string_view example);
// Refuses each of `keys` that `map` has, with `reason`.
void forbid(const YamlNode& map, std::initializer_list<std::string_view> keys,
            std::string_view reason);
void require_value(const YamlNode& value);

const std::vector<YamlNode::Entry>& entries_of(const YamlNode& map);
// A single value counts as a list of one, and no value as an empty list.
std::vector<const YamlNode*> items_of(const YamlNode& list, std::size_t most = 100'000);

// Reads a list that may not be empty.
template <class Read>
auto list_of(Read read) {
  return [read](const YamlNode& list) {
    std::vector<std::invoke_result_t<Read, const YamlNode&>> values;
    for (const YamlNode* item : items_of(list)) values.push_back(read(*item));
    if (values.empty()) fail(list, "the list is empty; add an item or remove the key");
    return values;
  };
}

// One line without the spaces around it, and not empty.
std::string read_text(const YamlNode& value);
std::string read_verbatim(const YamlNode& value);
bool read_switch(const YamlNode& value);
std::string without_outer_spaces(std::string text);
std::string lower_case(std::string_view text);

// The position of the value among `words`, in any letter case. `what` is like "an algorithm".
std::size_t read_word(const YamlNode& value, std::span<const std::string_view> words,
                      std::string_view what);

template <class Enum>
auto one_of(std::span<const std::string_view> words, std::string_view what) {
  return [=](const YamlNode& value) { return static_cast<Enum>(read_word(value, words, what)); };
}

// "did you mean X?", or else the choices.
std::string suggest(std::string_view given, std::span<const std::string_view> choices);

}  // namespace spillway::config
