// A rules file, and a watch that began before it was read. One thread at a time may use it.
#pragma once

#include "file_watch.hpp"
#include "spillway/admin/subject.hpp"
#include "spillway/config/load.hpp"

namespace spillway::app {

struct LoadedRules {
  config::Settings settings;
  admin::RulesSource source;
};

class RulesFile {
 public:
  explicit RulesFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Throws config::Error.
  LoadedRules load() {
    watch_ = FileWatch({path_});
    const std::string text = config::read_rules_file(path_);
    return {config::parse_rules(text, path_.string()), {path_, text}};
  }

  bool has_settled_on_change() { return watch_.has_settled_on_change(); }

 private:
  std::filesystem::path path_;
  FileWatch watch_;
};

}  // namespace spillway::app
