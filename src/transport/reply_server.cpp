#include "spillway/transport/reply_server.hpp"

#include "spillway/io/buffer.hpp"

namespace spillway::transport {
namespace {

constexpr std::size_t largest_request_body = 8 << 20;
constexpr std::size_t reply_memory = 64 << 20;  // a scrape of 10,000 routes has 35 MB
constexpr ServerBounds reply_bounds{.connections = 256,
                                    .streams = 256,
                                    .header_size = 64 << 10,
                                    .header_timeout = std::chrono::seconds(10),
                                    .idle_timeout = std::chrono::seconds(75)};

}  // namespace

void LateReply::give(Reply reply) {
  reply_ = std::move(reply);
  if (waiter_) waiter_->wake();
}

class ReplyServer::Replier final : public Responder {
 public:
  Replier(ClientStream& client, const Respond& respond) : client_(client), respond_(respond) {}

  void start() {
    client_.attach(*this);
    adopt(reply());
  }
  std::size_t held() const override { return body_.capacity() + reply_size_.bytes(); }

 private:
  io::Task<> reply() {
    http::Answer answer;
    Reply reply;
    if (const std::optional<http::Refusal> problem = co_await read_body()) {
      answer.make(*problem);
    } else {
      reply = respond_(client_.request(), body_.view());
      if (reply.late) reply = co_await receive(reply.late);
      while (io::now() < reply.not_before && !client_.was_cut()) co_await pause(reply.not_before);
      answer.make(reply.status, reply.body);
      answer.head().fields = reply.fields;
      answer.head().fields.push_back({"Content-Type", reply.content_type});
    }
    client_.send_head(answer.head());
    reply_size_.set(reply.body.size());
    co_await send_body(answer.body());
    client_.close();
  }

  io::Task<Reply> receive(std::shared_ptr<LateReply> late) {
    late->waiter_ = this;
    while (!late->reply_ && !client_.was_cut()) co_await pause(never);
    late->waiter_ = nullptr;
    co_return std::move(late->reply_).value_or(Reply{.status = 503});
  }

  io::Task<> send_body(std::string_view rest) {
    for (; !rest.empty(); rest.remove_prefix(std::min(rest.size(), io::Wire::largest_read))) {
      const Instant deadline = io::now() + reply_bounds.idle_timeout;
      Flow flow = client_.send_body(rest.substr(0, io::Wire::largest_read));
      for (; flow == Flow::blocked && io::now() < deadline; flow = client_.flush()) {
        co_await pause(deadline);
      }
      if (flow != Flow::ready) co_return;
    }
    client_.send_end({});
  }

  io::Task<std::optional<http::Refusal>> read_body() {
    const Instant deadline = io::now() + reply_bounds.header_timeout;
    if (client_.problem()) co_return client_.problem();
    if (client_.request().expects_continue) {
      client_.send_head({.status = 100, .phrase = http::status_phrase(100)});
      client_.flush();
    }
    while (body_.size() <= largest_request_body) {
      const Piece piece = client_.read_body(largest_request_body);
      if (piece.flow == Flow::ended) co_return std::nullopt;
      if (piece.flow == Flow::failed) co_return client_.problem().value_or(http::Refusal{});
      if (io::now() >= deadline) co_return http::bad_request(408, "The body came too slowly.");
      body_.append(piece.bytes);
      if (piece.flow == Flow::blocked) co_await pause(deadline);
    }
    co_return http::bad_request(413, "The request's body is too large.");
  }

  void on_done() override { delete this; }

  ClientStream& client_;
  const Respond& respond_;
  io::Buffer body_;
  io::MemoryCharge reply_size_;
};

ReplyServer::ReplyServer(int descriptor, Respond respond)
    : respond_(std::move(respond)),
      server_(*this, totals_, reply_bounds),
      listener_(server_.listen(descriptor)) {
  totals_.memory.set_limit(reply_memory);
}

ReplyServer::~ReplyServer() {
  // Repliers end by themselves once their clients are cut.
  listener_.close();
  server_.cut_all();
  server_.drain([] { io::Loop::current().stop(); });
  io::Loop::current().run();
}

void ReplyServer::serve(ClientStream& stream) {
  (new Replier(stream, respond_))->start();
}

}  // namespace spillway::transport
