// Rewrites the rules file so that a reader sees the old text or the new, never a part. Any thread
// may call these.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "spillway/admin/subject.hpp"

namespace spillway::admin {

// Throws config::Error.
std::string text_on_disk(const RulesSource& source);
// A sentence, if the file, which holds `text`, cannot be replaced.
std::optional<std::string> why_not_editable(const RulesSource& source, const std::string& text);

// Keeps the file's mode, owner and any link to it. False, with nothing changed, if the file no
// longer holds `expected`. Throws std::runtime_error.
bool replace_file(const std::filesystem::path& file, const std::string& expected,
                  const std::string& text);

}  // namespace spillway::admin
