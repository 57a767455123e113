#include "spillway/transport/server.hpp"

#include <unistd.h>

#include "http1_session.hpp"
#include "spare_streams.hpp"

namespace spillway::transport {

Server::Server(Handler& handler, ServerTotals& totals, const ServerBounds& bounds)
    : handler_(handler),
      totals_(totals),
      bounds_(bounds),
      spare_streams_(std::make_unique<SpareStreams>()) {
  totals_.memory.join(shedder_);
}

Server::~Server() {
  for (Sessions* sessions : {&idle_, &busy_, &cut_}) {
    sessions->clear_and_dispose(std::default_delete<Session>());
  }
  totals_.memory.leave(shedder_);
}

io::Listener Server::listen(int descriptor) {
  const auto take = [this](const io::Accepted& accepted) {
    if (!adopt(accepted)) turn_away(accepted);
  };
  return {descriptor, take, [this] { shed_idle_connection(); }};
}

bool Server::adopt(const io::Accepted& accepted) {
  if (totals_.connections++ >= bounds_.connections && !shed_idle_connection()) {
    --totals_.connections;
    return false;
  }
  mark_idle(*new Http1Session(*this, accepted));
  return true;
}

void Server::turn_away(const io::Accepted& accepted) {
  ++totals_.shed_for_connections;
  ::close(accepted.descriptor);
}

bool Server::shed_idle_connection() {
  if (idle_.empty()) return false;
  ++totals_.shed_for_connections;
  cut(idle_.front());
  return true;
}

void Server::cut(Session& session) {
  move_to(cut_, session);
  session.cut();
}

void Server::replace(Session& session, Session& successor) {
  delete &session;
  mark_idle(successor);
  if (draining_) successor.drain();
}

void Server::remove(Session& session) {
  delete &session;
  --totals_.connections;
  report_if_drained();
}

void Server::shed_largest_holders() {
  std::size_t excess = totals_.memory.excess_on_this_thread();
  if (excess == 0) return;
  // What is already cut is about to be freed.
  for (const Session& session : cut_) excess -= std::min(excess, session.held());
  std::vector<std::pair<std::size_t, Session*>> holders;
  for (Sessions* sessions : {&idle_, &busy_}) {
    for (Session& session : *sessions) {
      if (const std::size_t held = session.held(); held > 0) holders.emplace_back(held, &session);
    }
  }
  std::ranges::sort(holders, std::greater());
  for (const auto& [held, session] : holders) {
    if (excess == 0) break;
    excess -= std::min(excess, held);
    ++totals_.shed_for_memory;
    cut(*session);
  }
}

void Server::drain(std::function<void()> on_drained) {
  draining_ = true;
  on_drained_ = std::move(on_drained);
  for (Sessions* sessions : {&idle_, &busy_}) {
    for (Session& session : *sessions) session.drain();
  }
  report_if_drained();
}

std::size_t Server::cut_all() {
  const std::size_t under_way = busy_.size();
  for (Sessions* sessions : {&idle_, &busy_}) {
    while (!sessions->empty()) cut(sessions->front());
  }
  return under_way;
}

void Server::report_if_drained() {
  if (on_drained_ && idle_.empty() && busy_.empty() && cut_.empty()) {
    std::exchange(on_drained_, nullptr)();
  }
}

}  // namespace spillway::transport
