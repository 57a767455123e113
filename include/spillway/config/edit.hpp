// Judges a change to the rules file. Any thread may call these.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spillway/config/settings.hpp"

namespace spillway::config {

struct EditBase {
  const std::string& on_disk;
  const std::string& in_force;  // stands in for it while the file is not YAML
};

// For a text from someone who may not read the environment. As parse_rules(), but first refuses
// any value with a `${…}` that the base lacks, letter for letter, under the same keys: in a
// fallback's body or another host's URL it would be given away.
Settings parse_edit(const std::string& text, std::string_view file_name, const EditBase& base);

// A sentence, if a reload cannot bring all of the change about.
std::optional<std::string> needs_restart(const Settings& running, const Settings& changed);

}  // namespace spillway::config
