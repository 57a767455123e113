// An HTTP/1.1 connection to a service: a stream while a request uses it, and an activity that
// watches for the service's close while it is idle.
#pragma once

#include "http1_head_scan.hpp"
#include "http1_reader.hpp"
#include "http1_writer.hpp"
#include "spillway/io/dialer.hpp"
#include "spillway/transport/pool.hpp"

namespace spillway::transport {

class Http1Pool;

class Http1Upstream final : public UpstreamStream, public io::Activity {
 public:
  explicit Http1Upstream(Http1Pool& pool) : pool_(pool) {}

  void begin(io::Activity& owner, const CallOptions& options);
  Duration idle_time() const { return io::now() - idle_since_; }
  // Asks the kernel, whose news the loop may not have yet.
  bool was_closed() {
    wire_.socket().expect_input();
    return wire_.fill(1) != Flow::blocked;
  }
  const io::Endpoint& endpoint() const { return endpoint_; }

  Flow connect() override;
  Instant check_at() const override { return dialer_ ? dialer_->check_at() : never; }
  Flow read_head() override;
  http::Head& response() override { return reader_.message().head; }
  Failure failure() const override;
  std::size_t held() const override { return wire_.held() + reader_.held(); }

  Piece read_body(std::size_t most) override;
  std::optional<io::Transfer> splice_body(io::Wire& into, std::size_t most) override {
    return reader_.splice_body(wire_, into, most);
  }
  bool has_ended() const override { return reader_.is_done(); }
  http::Fields trailers() const override { return reader_.message().trailers; }
  void send_head(const http::Head& head) override;
  Flow send_body(std::string_view bytes) override { return writer_.send_body(wire_, bytes); }
  Flow send_last_of_body(std::string_view bytes) override {
    return writer_.send_body(wire_, bytes, io::Then::send_more);
  }
  io::Wire* bare_wire() override { return writer_.bare(wire_); }
  void send_end(http::Fields trailers) override { writer_.send_end(wire_, trailers); }
  Flow flush() override { return writer_.flush(wire_); }
  std::size_t unsent() const override { return wire_.unsent(); }
  void close() override;

  io::ListHook pool_hook;

 private:
  void run() override;
  Flow fail(std::string_view cause);

  Http1Pool& pool_;
  std::unique_ptr<io::Dialer> dialer_;
  io::Endpoint endpoint_;
  io::Wire wire_;
  HeadScan scan_;
  Http1Reader<false> reader_;
  Http1Writer writer_;
  std::size_t header_size_ = 0;
  Instant idle_since_;
  std::string_view cause_;
  bool reused_ = false;
  bool heard_ = false;
  bool asked_head_ = false;
  bool asked_upgrade_ = false;
};

}  // namespace spillway::transport
