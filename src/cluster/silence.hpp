// Tells a Redis that has stalled from one that is busy, and from a pause of our own. Only time in
// which an answer was due, none came and this thread was there to hear it counts. It reads no
// clock. Not thread-safe.
#pragma once

#include <algorithm>

#include "spillway/limit/time.hpp"

namespace spillway::cluster {

class Silence {
 public:
  explicit Silence(Duration timeout) : timeout_(timeout) {}

  void end() { *this = Silence(timeout_); }
  // Calls are out, and the socket has just been flushed and read.
  void listen(Instant now) {
    // Only the look after the timeout decides, so that an answer which is in the socket is read.
    is_stall_ = length_ >= timeout_;
    if (last_look_ != never) length_ += std::min(now - last_look_, 2 * interval());
    last_look_ = now;
  }

  bool is_stall() const { return is_stall_; }
  Instant next_look() const {
    if (last_look_ == never || is_stall_) return never;
    return last_look_ + std::max(std::min(timeout_ - length_, interval()), shortest_interval);
  }

 private:
  static constexpr Duration shortest_interval = std::chrono::milliseconds(1);

  Duration interval() const { return std::max(timeout_ / 6, shortest_interval); }

  Duration timeout_;
  Duration length_{};
  Instant last_look_ = never;
  bool is_stall_ = false;
};

}  // namespace spillway::cluster
