#include "rig.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>

#include "require.hpp"
#include "scripted_peer.hpp"
#include "spillway/transport/pool.hpp"
#include "spillway/transport/server.hpp"

namespace spillway::fuzz {
namespace {

using io::Flow;

// Small enough for an input to pass it.
constexpr std::size_t header_size = 1024;
constexpr Duration patience = std::chrono::hours(1);

// What outlasts one input.
struct Site {
  Site() {
    require(::bind(listening, endpoint.data(), endpoint.size) == 0 && ::listen(listening, 8) == 0,
            "the service listens");
  }
  ~Site() { std::filesystem::remove(path); }

  io::Loop loop;
  std::string path =
      std::filesystem::temp_directory_path() / ("spillway-fuzz-" + std::to_string(::getpid()));
  io::Endpoint endpoint = io::Endpoint::unix_socket(path);
  int listening = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
};

Site& site() {
  static Site only;
  return only;
}

enum class Direction : std::uint8_t { requests, response };

class Rig final : private transport::Handler {
 public:
  Rig(Direction direction, const Script& service, bool h2c)
      : direction_(direction),
        service_script_(service),
        pool_(std::in_place, transport::Destination{.socket_path = site().path, .h2c = h2c}) {}

  Transcript play(const Script& script) {
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data());
    ScriptedPeer client(ends[0], script);
    if (!server_.adopt({.descriptor = ends[1]})) std::abort();
    client.begin();
    run_until([&] { return client.has_ended() && totals_.connections == 0; });
    pool_.reset();
    run_until([&] { return std::ranges::all_of(services_, &ScriptedPeer::has_ended); });
    if (direction_ == Direction::response) {
      transcript_.received.push_back(client.received);
    } else {
      for (const ScriptedPeer& service : services_)
        transcript_.received.push_back(service.received);
    }
    return std::move(transcript_);
  }

 private:
  class Relay;
  void serve(transport::ClientStream& stream) override;

  // A connection that is never released shows as the fuzzer's timeout.
  static void run_until(const std::function<bool()>& is_over) {
    io::Callback look([&] { is_over() ? site().loop.stop() : look.wake_after_events(); });
    look.wake();
    site().loop.run();
  }

  void accept_connection() {
    const int descriptor = ::accept4(site().listening, nullptr, nullptr, SOCK_NONBLOCK);
    if (descriptor >= 0) services_.emplace_back(descriptor, service_script_);
  }

  Direction direction_;
  const Script& service_script_;
  Transcript transcript_;
  std::list<ScriptedPeer> services_;
  std::optional<transport::Pool> pool_;
  transport::ServerTotals totals_;
  transport::Server server_{*this, totals_, {1, 4, header_size, patience, patience}};
};

class Rig::Relay final : public transport::Responder {
 public:
  Relay(Rig& rig, transport::ClientStream& client) : rig_(rig), client_(client) {}

  void start() {
    client_.attach(*this);
    adopt(relay());
  }
  std::size_t held() const override { return 0; }

 private:
  io::Task<> relay() {
    if (!client_.problem()) {
      transport::UpstreamStream& service =
          rig_.pool_->open(*this, {transport::Reuse::none, false, patience, header_size});
      while (service.connect() == Flow::blocked) {
        co_await pause(io::now());
        rig_.accept_connection();
      }
      rig_.accept_connection();
      service.send_head(client_.request());
      co_await (rig_.direction_ == Direction::requests ? request_to(service)
                                                       : response_from(service));
      service.close();
    }
    if (rig_.direction_ == Direction::requests) {
      client_.send_head({.status = 200});
      client_.send_end({});
    }
    client_.close();
  }

  io::Task<> request_to(transport::UpstreamStream& service) {
    const http::Head& head = client_.request();
    Message& read =
        note(std::string(head.method) + " " + std::string(head.target) + " HTTP/1.1", head);
    read.fields.emplace(read.fields.begin(), "Host", head.authority);
    co_await copy_body(client_, service, read);
  }

  io::Task<> response_from(transport::UpstreamStream& service) {
    service.send_end({});
    service.flush();
    rig_.services_.back().begin();
    for (Flow flow = service.read_head(); flow != Flow::failed; flow = service.read_head()) {
      if (flow == Flow::blocked) {
        co_await pause(never);
        continue;
      }
      const http::Head& head = service.response();
      Message& read =
          note("HTTP/1.1 " + std::to_string(head.status) + " " + std::string(head.phrase), head);
      client_.send_head(head);
      read.complete = head.status < 200;
      if (read.complete) continue;
      co_await copy_body(service, client_, read);
      break;
    }
  }

  Message& note(std::string line, const http::Head& head) {
    return rig_.transcript_.read.emplace_back(Message{std::move(line), copy_of(head.fields)});
  }

  io::Task<> copy_body(transport::Stream& from, transport::Stream& to, Message& read) {
    for (;;) {
      const transport::Piece piece = from.read_body(100);
      read.body += piece.bytes;
      if (piece.flow == Flow::ready) to.send_body(piece.bytes);
      if (piece.flow == Flow::ended) {
        read.complete = true;
        read.trailers = copy_of(from.trailers());
        to.send_end(from.trailers());
      }
      const bool is_congested = to.flush() == Flow::blocked;
      while (to.flush() == Flow::blocked) co_await pause(never);
      if (piece.flow == Flow::blocked && !is_congested) co_await pause(never);
      if (piece.flow == Flow::ended || piece.flow == Flow::failed) break;
    }
  }

  void on_done() override { delete this; }

  Rig& rig_;
  transport::ClientStream& client_;
};

void Rig::serve(transport::ClientStream& stream) {
  (new Relay(*this, stream))->start();
}

}  // namespace

Transcript relay_requests(const Script& client) {
  const Script silence;
  return Rig(Direction::requests, silence, false).play(client);
}

Transcript relay_response(std::string_view request, const Script& service, bool h2c) {
  return Rig(Direction::response, service, h2c).play({.bytes = std::string(request)});
}

}  // namespace spillway::fuzz
