// A connection, plain or under TLS, with buffered input and output, on one thread. Reads land in an
// area that all of the thread's wires share; a wire copies out only what it has not consumed when
// another needs the area. So a view of input is valid until the next fill() of any wire.
#pragma once

#include <string_view>

#include "spillway/io/buffer.hpp"
#include "spillway/io/socket.hpp"
#include "spillway/io/tls.hpp"

namespace spillway::io {

class Wire {
 public:
  static constexpr std::size_t largest_read = 256 << 10;

  Wire() = default;
  ~Wire();

  void open(Socket socket) { socket_ = std::move(socket); }
  // Takes over the connection and the input of a wire that has nothing to send.
  void take_over(Wire& other);
  Socket& socket() { return socket_; }

  // Takes the arguments of a TlsChannel other than the socket.
  template <class... Arguments>
  void start_tls(const TlsContext& context, const Arguments&... arguments) {
    tls_ = std::make_unique<TlsChannel>(context, socket_, arguments...);
  }
  // Null on a plain connection.
  const TlsChannel* tls() const { return tls_.get(); }
  Flow handshake();

  std::string_view input() const;
  void consume(std::size_t bytes);
  // Adds up to `most` bytes to the input.
  Flow fill(std::size_t most);

  // For small parts of a message, which leave with the next write() or flush().
  Buffer& output() { return output_; }
  // Takes all of both. `blocked` asks for nothing more until flush() is `ready`.
  Flow write(std::string_view bytes, std::string_view suffix = {}, Then then = Then::stay_open);
  // Passes on up to `most` bytes from the kernel's buffer of `source`, without a copy unless this
  // wire blocks. Both are plain, and `source` has no input. It tells how the read went.
  Transfer splice_from(Wire& source, std::size_t most);
  Flow flush(Then then = Then::stay_open);
  std::size_t unsent() const { return output_.size() + (tls_ ? tls_->sealed().size() : 0); }
  // Whether the kernel has taken any byte since reset_sent().
  bool has_sent() const { return has_sent_; }
  void reset_sent() { has_sent_ = false; }
  void close_write();

  std::size_t held() const {
    return input_.capacity() + output_.capacity() + (tls_ ? tls_->held() : 0);
  }
  // Closes at once, with an error for the peer, and frees the buffers.
  void abort();

 private:
  Flow send(std::string_view bytes, std::string_view suffix, Then then);
  Flow send_sealed(std::string_view bytes, std::string_view suffix, Then then);
  Flow transmit(Buffer& queue, std::string_view bytes, std::string_view suffix, Then then);
  void send_tls_replies();
  void discard_input();

  Socket socket_;
  std::unique_ptr<TlsChannel> tls_;
  Buffer input_;
  Buffer output_;
  bool has_sent_ = false;
  bool read_failed_ = false;
  bool write_failed_ = false;
};

}  // namespace spillway::io
