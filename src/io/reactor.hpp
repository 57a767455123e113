// The parts of a loop that need Asio's headers.
#pragma once

#include <boost/asio/detail/reactor.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "pipe.hpp"
#include "spillway/io/loop.hpp"

namespace spillway::io {

// Asio's public waits cost a system call each: async_wait registers the socket again, and
// async_read_some first tries a read that fails. So a socket leaves one operation in Asio's reactor
// for its whole life, as Asio's own signal_set does, and is told of every edge. This is the only
// use of Asio's internals.
class Edge : public boost::asio::detail::reactor_op {
 public:
  Edge() : reactor_op({}, perform, [](auto... /*never completes*/) {}) {}

  Activity* owner = nullptr;
  bool ready = false;
  bool seems_drained = false;  // a read took all, and there has been no edge since
  std::uint32_t unread = 0;  // of what the kernel held when asked, if there has been no edge since
  ListHook presumed_hook;    // linked while `ready` is false by presumption alone

  void set_ready() {
    ready = true;
    seems_drained = false;
    unread = 0;
    presumed_hook.unlink();
    if (owner != nullptr) owner->wake();
  }

 private:
  static status perform(reactor_op* edge) {
    static_cast<Edge*>(edge)->set_ready();
    return not_done;
  }
};

// Sockets that are presumed drained. A close may have come with their last bytes, so each is read
// once more unless a new edge comes soon, as it does on a busy connection.
class Presumptions final : public Activity {
 public:
  void add(Edge& edge) {
    edge.ready = false;
    recent_.push_back(edge);
    if (!std::exchange(is_armed_, true)) wake_at(now() + check_interval);
  }

 private:
  static constexpr auto check_interval = std::chrono::milliseconds(10);

  void run() override {
    while (!older_.empty()) older_.front().set_ready();
    older_.swap(recent_);
    is_armed_ = !older_.empty();
    if (is_armed_) wake_at(now() + check_interval);
  }

  List<Edge, &Edge::presumed_hook> recent_;
  List<Edge, &Edge::presumed_hook> older_;
  bool is_armed_ = false;
};

struct Loop::Reactor {
  // Other threads post, but only this one touches sockets.
  boost::asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{
      context.get_executor()};
  boost::asio::steady_timer alarm{context};
  boost::asio::detail::reactor& epoll =
      boost::asio::use_service<boost::asio::detail::reactor>(context);

  Pipe pipe;
  Presumptions presumptions;
};

}  // namespace spillway::io
