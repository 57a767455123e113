// Loads the rules file again. The largest takes over a second, so a thread of its own does that
// while the main thread, which calls this and gets the result, answers health probes.
#pragma once

#include <functional>
#include <future>
#include <thread>

#include "rules_file.hpp"
#include "spillway/io/activity_waker.hpp"

namespace spillway::app {

class Reloader final : private io::Activity {
 public:
  // The future is ready. It throws what RulesFile::load() did.
  using OnLoaded = std::function<void(std::future<LoadedRules>)>;

  Reloader(RulesFile file, OnLoaded on_loaded)
      : file_(std::move(file)), on_loaded_(std::move(on_loaded)) {}

  // Called at a steady pace.
  void look_for_change();
  // After any load that is under way, which may have read an older text.
  void load_in_background();
  // On this thread. The result of a load that is under way is dropped.
  void load_now();

 private:
  void run() override;
  std::packaged_task<LoadedRules()> begin_load();
  void end_load();

  RulesFile file_;  // the other thread's while a load is under way
  OnLoaded on_loaded_;
  bool is_wanted_ = false;
  std::future<LoadedRules> loading_;
  io::ActivityWaker waker_{*this};
  std::jthread thread_;
};

}  // namespace spillway::app
