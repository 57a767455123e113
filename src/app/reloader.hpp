// Loads the rules file again. The largest takes over a second, so a thread of its own does that
// while the main thread, which calls this and gets the result, answers health probes.
#pragma once

#include <functional>
#include <future>
#include <vector>

#include "rules_file.hpp"
#include "spillway/admin/errand.hpp"

namespace spillway::app {

class Reloader {
 public:
  // The future is ready. It throws what RulesFile::load() did.
  using OnLoaded = std::function<void(std::future<LoadedRules>)>;

  Reloader(RulesFile file, OnLoaded on_loaded)
      : file_(std::move(file)), on_loaded_(std::move(on_loaded)) {}

  // Called at a steady pace.
  void look_for_change();
  // After any load that is under way, which may have read an older text. `then` follows OnLoaded.
  void load(std::function<void()> then = [] {});

 private:
  void begin_load();

  RulesFile file_;  // the other thread's while a load is under way
  OnLoaded on_loaded_;
  std::vector<std::function<void()>> awaiting_next_;
  admin::Errand<LoadedRules> errand_;
};

}  // namespace spillway::app
