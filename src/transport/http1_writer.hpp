// Writes one HTTP/1.1 message to a wire, with framing of its own choice.
#pragma once

#include "spillway/io/wire.hpp"
#include "spillway/transport/stream.hpp"

namespace spillway::transport {

class Http1Writer {
 public:
  enum class Framing : std::uint8_t { none, length, chunked, until_close, tunnel };

  // For a message that may have a body, to a peer that knows HTTP/1.1.
  static Framing framing_of_body(const http::Head& head, bool trailers_wanted);

  void send_request(io::Wire& wire, const http::Head& head);
  // `connection` is that field's value, or empty.
  void send_response(io::Wire& wire, const http::Head& head, Framing framing,
                     std::string_view connection);
  // `then` counts only for chunks, as no other body has an end that follows its bytes.
  Flow send_body(io::Wire& wire, std::string_view bytes, io::Then then = io::Then::stay_open);
  io::Wire* bare(io::Wire& wire) const {
    return framing_ == Framing::length && !wire.tls() ? &wire : nullptr;
  }
  void send_end(io::Wire& wire, http::Fields trailers);
  // Also passes on the end of a tunnel, once all before it has gone.
  Flow flush(io::Wire& wire);

  void become_tunnel() { *this = Http1Writer(Framing::tunnel); }
  Framing framing() const { return framing_; }
  bool has_ended() const { return ended_; }

  Http1Writer() = default;

 private:
  explicit Http1Writer(Framing framing) : framing_(framing) {}
  void send_fields(io::Wire& wire, const http::Head& head, std::string_view connection);

  Framing framing_ = Framing::none;
  bool ended_ = false;
};

}  // namespace spillway::transport
