// Reads the root of a rules file: the process's own keys here, and the rules through their readers.
#pragma once

#include "node.hpp"
#include "spillway/config/settings.hpp"

namespace spillway::config {

// With no upstream and no route.
Settings default_settings();
Settings read_settings(YamlNode root);

}  // namespace spillway::config
