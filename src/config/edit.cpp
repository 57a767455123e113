#include "spillway/config/edit.hpp"

#include <algorithm>
#include <set>

#include "document.hpp"
#include "environment.hpp"
#include "located.hpp"

namespace spillway::config {
namespace {

// The keys that lead to a value, and then the value. A list's item is known by its name, or else
// not at all, so that an edit may add and reorder items.
using Whereabouts = std::vector<std::string_view>;

struct Placed {
  const YamlNode* node;
  Whereabouts at;
};

std::vector<Placed> references_in(const YamlNode& root) {
  std::vector<Placed> references;
  std::vector<Placed> unvisited{{&root, {}}};
  while (!unvisited.empty()) {
    Placed next = std::move(unvisited.back());
    unvisited.pop_back();
    const auto add = [&](std::string_view kind, std::string_view step, const YamlNode* child) {
      Whereabouts& at = unvisited.emplace_back(Placed{child, next.at}).at;
      at.insert(at.end(), {kind, step});
    };
    for (const YamlNode* item : next.node->items) {
      const YamlNode* name = item->find("name");
      add("item", name ? std::string_view(name->written) : "", item);
    }
    for (const auto& [key, value] : next.node->entries) {
      add("key", "", key);
      // A password is sent to the server beside it, so it moves when that does.
      const YamlNode* server = key->written == "password" ? next.node->find("redis") : nullptr;
      add(server ? std::string_view(server->written) : "value", key->written, value);
    }
    if (!reads_environment(next.node->written)) continue;
    next.at.emplace_back(next.node->written);
    references.push_back(std::move(next));
  }
  std::ranges::reverse(references);  // into the file's order
  return references;
}

std::deque<YamlNode> parse_base(const EditBase& base) {
  try {
    return parse_document(base.on_disk, Environment::left_alone);
  } catch (const Fault&) {
    return parse_document(base.in_force, Environment::left_alone);
  }
}

void refuse_new_references(const std::string& text, const EditBase& base) {
  const std::deque<YamlNode> before = parse_base(base);
  std::multiset<Whereabouts> known;
  for (const Placed& reference : references_in(before.front())) known.insert(reference.at);
  const std::deque<YamlNode> after = parse_document(text, Environment::left_alone);
  for (const auto& [value, at] : references_in(after.front())) {
    if (!known.extract(at).empty()) continue;
    reject(*value,
           "reads the environment, and an edit through the API cannot add, change or move such a "
           "value; edit the file itself");
  }
}

}  // namespace

Settings parse_edit(const std::string& text, std::string_view file_name, const EditBase& base) {
  try {
    refuse_new_references(text, base);
  } catch (const Fault& fault) {
    throw located(fault, text, file_name);
  }
  return parse_rules(text, file_name);
}

std::optional<std::string> needs_restart(const Settings& running, const Settings& changed) {
  if (changed.listen == running.listen && changed.admin_listen == running.admin_listen &&
      changed.workers == running.workers && changed.envoy.listen == running.envoy.listen) {
    return std::nullopt;
  }
  return "a change to listen, admin.listen, envoy.listen or workers needs a restart";
}

}  // namespace spillway::config
