// Keeps what the rules read from the environment out of messages and pages. Any thread may call
// these.
#pragma once

#include <string>
#include <string_view>

#include "spillway/config/settings.hpp"

namespace spillway::config {

// `message` with each text from the environment replaced by how the file wrote it.
std::string concealed(const Settings& settings, std::string message);
// Whether a text from elsewhere, such as a request, holds the value of a ${…}, in any case.
bool reveals_environment(const Settings& settings, std::string_view text);

}  // namespace spillway::config
