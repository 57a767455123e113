// Does slow work on a thread of its own, one piece at a time, so that the thread which made it can
// go on answering health probes. Only that thread calls it, and gets the result there.
#pragma once

#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "spillway/io/activity_waker.hpp"

namespace spillway::admin {

template <class Result>
class Errand final : private io::Activity {
 public:
  // The future is ready, and throws what the work did. It may start the next piece.
  using Then = std::function<void(std::future<Result>)>;

  bool is_under_way() const { return result_.valid(); }

  // None may be under way. Destruction waits for `work`, and drops `then`.
  void start(std::function<Result()> work, Then then) {
    work_ = std::packaged_task<Result()>(std::move(work));
    result_ = work_.get_future();
    then_ = std::move(then);
    const auto perform = [this] {
      work_();
      waker_.wake();
    };
    try {
      thread_ = std::jthread(perform);
    } catch (const std::system_error&) {
      perform();  // the process may have no more threads
    }
  }

 private:
  void run() override {
    thread_ = {};  // joins it
    work_ = {};
    std::exchange(then_, {})(std::exchange(result_, {}));
  }

  std::packaged_task<Result()> work_;
  std::future<Result> result_;
  Then then_;
  io::ActivityWaker waker_{*this};
  std::jthread thread_;
};

}  // namespace spillway::admin
