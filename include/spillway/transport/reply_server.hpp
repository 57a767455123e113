// A small server on the calling thread's loop, for requests and replies that are held whole.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spillway/transport/server.hpp"

namespace spillway::transport {

class LateReply;

struct Reply {
  unsigned status = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<http::Field> fields;  // of text that outlives the reply
  Instant not_before;
  std::shared_ptr<LateReply> late;  // if set, what it is given is sent in place of this
};

// A reply that is not known yet. Only the server's thread may use it.
class LateReply {
 public:
  // Once. If the client has been cut off meanwhile, nothing is sent.
  void give(Reply reply);

 private:
  friend class ReplyServer;

  std::optional<Reply> reply_;
  io::Activity* waiter_ = nullptr;
};

class ReplyServer final : private Handler {
 public:
  using Respond = std::function<Reply(const http::Head& request, std::string_view body)>;

  // Takes over a listening descriptor.
  ReplyServer(int descriptor, Respond respond);
  ~ReplyServer();

 private:
  class Replier;
  void serve(ClientStream& stream) override;

  Respond respond_;
  ServerTotals totals_;
  Server server_;
  io::Listener listener_;
};

}  // namespace spillway::transport
