// The small client that the commands need. It runs on the calling thread's loop.
#pragma once

#include <string_view>

#include "spillway/transport/stream.hpp"

namespace spillway::app {

// Connects, sends a GET and awaits the response's head. `blocked` says that `deadline` came first.
// `owner` is the routine that opened the stream.
inline io::Task<io::Flow> get(io::Routine& owner, transport::UpstreamStream& stream,
                              std::string_view target, Instant deadline) {
  using io::Flow;
  Flow flow = Flow::blocked;
  while ((flow = stream.connect()) == Flow::blocked) co_await owner.pause(stream.check_at());
  if (flow != Flow::ready) co_return flow;
  stream.send_head({.method = "GET", .target = target, .authority = "localhost"});
  stream.send_end({});
  while (stream.flush() == Flow::blocked && io::now() < deadline) co_await owner.pause(deadline);
  while ((flow = stream.read_head()) == Flow::blocked && io::now() < deadline) {
    co_await owner.pause(deadline);
  }
  co_return flow;
}

}  // namespace spillway::app
