#include "reloader.hpp"

namespace spillway::app {

void Reloader::look_for_change() {
  if (!errand_.is_under_way() && file_.has_settled_on_change()) load();
}

void Reloader::load(std::function<void()> then) {
  awaiting_next_.push_back(std::move(then));
  begin_load();
}

void Reloader::begin_load() {
  if (errand_.is_under_way() || awaiting_next_.empty()) return;
  errand_.start(
      [this] { return file_.load(); },
      [this, awaiting = std::exchange(awaiting_next_, {})](std::future<LoadedRules> loaded) {
        on_loaded_(std::move(loaded));
        for (const auto& then : awaiting) then();
        begin_load();
      });
}

}  // namespace spillway::app
