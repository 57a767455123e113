// The request that an HTTP/1 connection is serving, and its response.
#pragma once

#include "http1_reader.hpp"
#include "http1_writer.hpp"

namespace spillway::transport {

class Http1Session;

class Http1ClientStream final : public ClientStream {
 public:
  void begin(Http1Session& session);
  // Each hands the stream to the server's handler.
  void serve(std::string_view head_text);
  void refuse(const http::Refusal& problem);

  std::size_t held() const;
  void wake_responder();

  void attach(Responder& responder) override;
  http::Head& request() override { return reader_.message().head; }
  std::optional<http::Refusal> problem() const override { return reader_.message().problem; }
  const http::Address& peer() const override;
  std::string_view scheme() const override;
  bool is_http2() const override { return false; }
  bool is_body_waiting() override { return reader_.is_body_waiting(*wire_); }
  Presence presence() override;
  bool was_cut() const override;

  Piece read_body(std::size_t most) override;
  std::optional<io::Transfer> splice_body(io::Wire& into, std::size_t most) override {
    return reader_.splice_body(*wire_, into, most);
  }
  bool has_ended() const override { return reader_.is_done(); }
  http::Fields trailers() const override { return reader_.message().trailers; }
  void send_head(const http::Head& head) override;
  Flow send_body(std::string_view bytes) override { return writer_.send_body(*wire_, bytes); }
  Flow send_last_of_body(std::string_view bytes) override {
    return writer_.send_body(*wire_, bytes, io::Then::send_more);
  }
  io::Wire* bare_wire() override { return writer_.bare(*wire_); }
  void send_end(http::Fields trailers) override { writer_.send_end(*wire_, trailers); }
  Flow flush() override { return writer_.flush(*wire_); }
  std::size_t unsent() const override { return wire_->unsent(); }
  void close() override;

 private:
  Http1Writer::Framing framing_for(const http::Head& response) const;

  Http1Session* session_ = nullptr;
  io::Wire* wire_ = nullptr;
  Responder* responder_ = nullptr;
  Http1Reader<true> reader_;
  Http1Writer writer_;
  bool keep_alive_ = false;
};

}  // namespace spillway::transport
