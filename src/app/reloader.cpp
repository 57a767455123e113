#include "reloader.hpp"

namespace spillway::app {

void Reloader::look_for_change() {
  if (!loading_.valid() && file_.has_settled_on_change()) load_in_background();
}

void Reloader::load_in_background() {
  is_wanted_ = true;
  wake();
}

void Reloader::load_now() {
  thread_ = {};  // joins it
  begin_load()();
  end_load();
}

void Reloader::run() {
  if (loading_.valid()) {
    if (loading_.wait_for(Duration::zero()) != std::future_status::ready) return;
    end_load();
  }
  if (!is_wanted_) return;
  try {
    thread_ = std::jthread([this, load = begin_load()]() mutable {
      load();
      waker_.wake();
    });
  } catch (const std::system_error&) {
    load_now();  // the process may have no more threads
  }
}

std::packaged_task<LoadedRules()> Reloader::begin_load() {
  is_wanted_ = false;
  std::packaged_task load([this] { return file_.load(); });
  loading_ = load.get_future();
  return load;
}

void Reloader::end_load() {
  thread_ = {};
  on_loaded_(std::move(loading_));
}

}  // namespace spillway::app
