// The client connections of one thread. It hands their requests to a handler, and keeps them within
// the bounds on their number and memory.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "spillway/io/listener.hpp"
#include "spillway/io/memory.hpp"
#include "spillway/io/tls.hpp"
#include "spillway/transport/stream.hpp"

namespace spillway::transport {

class Handler {
 public:
  // Attaches a responder to the stream, which closes it sooner or later.
  virtual void serve(ClientStream& stream) = 0;

 protected:
  ~Handler() = default;
};

struct ServerBounds {
  std::size_t connections = 0;  // over all servers that share their totals
  std::uint32_t streams = 0;    // on one HTTP/2 connection
  std::size_t header_size = 0;
  Duration header_timeout{};
  Duration idle_timeout{};
};

// What the servers of one listener share. Any thread may use it.
struct ServerTotals {
  io::MemoryBudget memory;
  std::atomic<std::size_t> connections{0};
  std::atomic<std::uint64_t> shed_for_connections{0};
  std::atomic<std::uint64_t> shed_for_memory{0};
};

class Server;
struct SpareStreams;

// One client connection. It ends by Server::remove().
class Session : public io::Activity {
 public:
  virtual std::size_t held() const = 0;
  // Finish what is under way, and take no more.
  virtual void drain() = 0;
  // Close now, and wake the responders. It is removed on a later run.
  virtual void cut() = 0;

 private:
  friend class Server;
  io::ListHook server_hook_;
};

class Server {
 public:
  // While draining: time for a request that is already on its way.
  static constexpr Duration last_call = std::chrono::milliseconds(250);

  Server(Handler& handler, ServerTotals& totals, const ServerBounds& bounds);
  ~Server();

  void set_bounds(const ServerBounds& bounds) { bounds_ = bounds; }
  // For the connections to come. Null for none.
  void set_tls(std::shared_ptr<const io::TlsContext> tls) { tls_ = std::move(tls); }
  // For a server that has the listening descriptor to itself, and outlives the listener.
  io::Listener listen(int descriptor);
  // False if it has no room. The descriptor is then still the caller's, to offer or turn away.
  [[nodiscard]] bool adopt(const io::Accepted& accepted);
  void turn_away(const io::Accepted& accepted);
  // Closes the connection that has gone longest without a request, if there is one.
  bool shed_idle_connection();

  // `on_drained` is called when the last connection has closed.
  void drain(std::function<void()> on_drained);
  // Returns how many connections had a request under way.
  std::size_t cut_all();

  // For sessions.
  Handler& handler() { return handler_; }
  const ServerBounds& bounds() const { return bounds_; }
  const io::TlsContext* tls() const { return tls_.get(); }
  SpareStreams& spare_streams() { return *spare_streams_; }
  bool is_draining() const { return draining_; }
  bool is_short_of_memory() const { return totals_.memory.is_overrun(); }
  void mark_idle(Session& session) { move_to(idle_, session); }
  void mark_busy(Session& session) { move_to(busy_, session); }
  void replace(Session& session, Session& successor);
  void remove(Session& session);

 private:
  using Sessions = io::List<Session, &Session::server_hook_>;
  static void move_to(Sessions& list, Session& session) {
    session.server_hook_.unlink();
    list.push_back(session);
  }
  void cut(Session& session);
  void shed_largest_holders();
  void report_if_drained();

  Handler& handler_;
  ServerTotals& totals_;
  ServerBounds bounds_;
  std::shared_ptr<const io::TlsContext> tls_;
  std::unique_ptr<SpareStreams> spare_streams_;
  Sessions idle_;  // the longest idle first
  Sessions busy_;
  Sessions cut_;
  io::Callback shedder_{[this] { shed_largest_holders(); }};
  bool draining_ = false;
  std::function<void()> on_drained_;
};

}  // namespace spillway::transport
