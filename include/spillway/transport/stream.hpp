// One request and its response, as seen from one side, in any HTTP version. No call waits: one that
// answers `blocked` has arranged for the stream's owner to be woken. A stream stays on its worker.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "spillway/http/address.hpp"
#include "spillway/http/answer.hpp"
#include "spillway/http/head.hpp"
#include "spillway/io/task.hpp"
#include "spillway/io/wire.hpp"

namespace spillway::transport {

using io::Flow;

struct Piece {
  Flow flow = Flow::ready;
  std::string_view bytes;  // valid until the next read of any stream on this worker
};

class BodySource {
 public:
  virtual Piece read_body(std::size_t most) = 0;
  // In place of a read: passes body bytes straight to a wire. Nothing if it cannot just now, or
  // that would gain nothing.
  virtual std::optional<io::Transfer> splice_body(io::Wire& /*into*/, std::size_t /*most*/) {
    return std::nullopt;
  }
  // Whether the next read is known to give the end.
  virtual bool has_ended() const = 0;
  // Once the body has ended.
  virtual http::Fields trailers() const = 0;

 protected:
  ~BodySource() = default;
};

// After a 101 response, both bodies start anew and carry the other protocol's bytes.
class Stream : public BodySource {
 public:
  // These take all that they are given, and may hold it back until flush().
  virtual void send_head(const http::Head& head) = 0;
  // `blocked` asks for nothing more until flush() is `ready`.
  virtual Flow send_body(std::string_view bytes) = 0;
  // The same, when the end follows at once and may share a packet with these bytes.
  virtual Flow send_last_of_body(std::string_view bytes) { return send_body(bytes); }
  // The wire, if the body that is being sent goes on it just as it is.
  virtual io::Wire* bare_wire() { return nullptr; }
  virtual void send_end(http::Fields trailers) = 0;
  virtual Flow flush() = 0;
  virtual std::size_t unsent() const = 0;

  // The last call. A message that was sent without its end is cut so that the peer can tell.
  virtual void close() = 0;

 protected:
  ~Stream() = default;
};

// What answers a client's request.
class Responder : public io::Routine {
 public:
  // The memory that it holds on the client's behalf.
  virtual std::size_t held() const = 0;
};

enum class Presence : std::uint8_t {
  present,
  half_closed,  // it has left, or has only finished sending
  gone,
};

class ClientStream : public Stream {
 public:
  virtual void attach(Responder& responder) = 0;

  virtual http::Head& request() = 0;
  // Why the request, or the body read so far, cannot be accepted.
  virtual std::optional<http::Refusal> problem() const = 0;
  virtual const http::Address& peer() const = 0;
  virtual std::string_view scheme() const = 0;
  virtual bool is_http2() const = 0;

  // Whether the rest of a body that is worth splicing is already in the kernel's buffer.
  virtual bool is_body_waiting() { return false; }
  virtual Presence presence() = 0;
  // Spillway has closed the connection, for lack of memory or time.
  virtual bool was_cut() const = 0;

 protected:
  ~ClientStream() = default;
};

// Whether a failed request can have reached the service.
enum class Delivery : std::uint8_t {
  impossible,
  unlikely,  // a connection that had been idle was closed with no answer
  possible,
};

struct Failure {
  Delivery delivery = Delivery::possible;
  bool connection_was_at_fault = false;  // it was stale or closing, so another may work
  bool timed_out = false;
  std::string_view cause;  // valid until the stream is closed
};

class UpstreamStream : public Stream {
 public:
  // Nothing is sent before this is `ready`. While it is not, the owner also wakes at check_at().
  virtual Flow connect() = 0;
  virtual Instant check_at() const = 0;

  // `ready` once for each interim response and for the final one.
  virtual Flow read_head() = 0;
  virtual http::Head& response() = 0;

  virtual Failure failure() const = 0;
  virtual std::size_t held() const = 0;

 protected:
  ~UpstreamStream() = default;
};

}  // namespace spillway::transport
