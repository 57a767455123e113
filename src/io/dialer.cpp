#include "spillway/io/dialer.hpp"

#include <system_error>

#include "socket_options.hpp"

namespace spillway::io {

Dialer::Dialer(AddressBook& addresses, Wire& wire, Activity& owner, Instant deadline, TlsOffer tls)
    : addresses_(addresses),
      wire_(wire),
      tls_(tls),
      reader_{&owner},
      deadline_(deadline),
      check_at_(deadline) {
  addresses_.refresh();
  if (addresses_.endpoints().empty()) addresses_.doubt();
}

Flow Dialer::poll() {
  if (!wire_.socket().is_open()) {
    if (const Flow flow = connect(); flow != Flow::ready) return flow;
    wire_.open(std::move(socket_));
    check_at_ = deadline_;
    if (tls_.context != nullptr) wire_.start_tls(*tls_.context, addresses_.host(), tls_.alpn);
  }
  return tls_.context != nullptr ? shake_hands() : Flow::ready;
}

Flow Dialer::shake_hands() {
  const Flow flow = wire_.handshake();
  if (flow == Flow::ready || (flow == Flow::blocked && !has_timed_out())) return flow;
  error_ =
      "the TLS handshake failed: " + (flow == Flow::blocked ? "timed out" : wire_.tls()->error());
  return Flow::failed;
}

Flow Dialer::connect() {
  if (untried_.empty()) {
    if (const Flow flow = find_addresses(); flow != Flow::ready) return flow;
  }
  for (; !untried_.empty(); untried_.erase(untried_.begin())) {
    const Flow flow = try_first_address();
    if (flow == Flow::ready) addresses_.prefer(endpoint());
    if (flow != Flow::failed) return flow;
    socket_.close();
  }
  addresses_.doubt();
  return Flow::failed;
}

Flow Dialer::find_addresses() {
  untried_ = addresses_.endpoints();
  if (!untried_.empty()) return Flow::ready;
  if (addresses_.looking_up() && now() < deadline_) {
    addresses_.wake_when_found(reader_);
    return Flow::blocked;
  }
  error_ = addresses_.looking_up() ? "the name did not resolve in time" : addresses_.error();
  return Flow::failed;
}

Flow Dialer::try_first_address() {
  const auto fail = [this](int error) {
    error_ = "cannot connect: " + std::generic_category().message(error);
    return Flow::failed;
  };
  const Endpoint& target = endpoint();
  if (!socket_.is_open()) {
    const int descriptor =
        ::socket(target.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return fail(errno);
    if (target.is_ip()) set_tcp_options(descriptor);
    if (target.is_ip() && target.address().is_loopback()) forgo_pacing(descriptor);
    socket_ = Socket(descriptor, *reader_.activity);
    if (!socket_.is_open()) return fail(ENOMEM);
    // An address that swallows packets leaves time for the others.
    check_at_ = now() + (deadline_ - now()) / std::ssize(untried_);
  }
  // Repeating the call tells how the first one ended.
  if (::connect(socket_.descriptor(), target.data(), target.size) == 0 || errno == EISCONN) {
    return Flow::ready;
  }
  if (errno == EAGAIN && !target.is_ip()) {
    // A Unix socket's backlog is full, and nothing signals when it has room.
    check_at_ = std::min(deadline_, now() + std::chrono::milliseconds(5));
    return now() < deadline_ ? Flow::blocked : fail(ETIMEDOUT);
  }
  if (errno != EINPROGRESS && errno != EALREADY) return fail(errno);
  if (now() >= check_at_) return fail(ETIMEDOUT);
  socket_.await_writable();
  return Flow::blocked;
}

}  // namespace spillway::io
