#include "spillway/io/socket.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>

#include "reactor.hpp"

namespace spillway::io {
namespace {

using Epoll = boost::asio::detail::reactor;

short events_now(int descriptor, short wanted) {
  pollfd events{.fd = descriptor, .events = wanted};
  ::poll(&events, 1, 0);
  return events.revents;
}

}  // namespace

struct Socket::Watch {
  Edge reading;
  std::unique_ptr<Edge> writing;  // most sockets never wait to write
  Epoll::per_descriptor_data registration = nullptr;
  int descriptor = -1;
};

Socket::Socket(int descriptor, Activity& owner) : watch_(new Watch) {
  watch_->descriptor = descriptor;
  watch_->reading.owner = &owner;
  if (Loop::current().reactor().epoll.register_internal_descriptor(
          Epoll::read_op, descriptor, watch_->registration, &watch_->reading) != 0) {
    close();
  }
}

void Socket::Close::operator()(Watch* watch) const {
  Epoll& epoll = Loop::current().reactor().epoll;
  epoll.deregister_internal_descriptor(watch->descriptor, watch->registration);
  epoll.cleanup_descriptor_data(watch->registration);
  ::close(watch->descriptor);
  delete watch;
}

int Socket::descriptor() const {
  return watch_->descriptor;
}

void Socket::set_owner(Activity& owner) {
  if (!watch_) return;
  watch_->reading.owner = &owner;
  if (watch_->writing) watch_->writing->owner = &owner;
}

bool Socket::may_read() const {
  return !watch_ || watch_->reading.ready;
}

// The C library's wrappers are points of thread cancellation, at two atomic operations a call.
Transfer Socket::read(std::span<char> into) {
  if (!watch_) return {Flow::failed};
  if (!may_read()) return {Flow::blocked};
  return after_read(
      ::syscall(SYS_recvfrom, descriptor(), into.data(), into.size(), 0, nullptr, nullptr),
      into.size());
}

Transfer Socket::read_into_pipe(std::size_t most) {
  if (!watch_) return {Flow::failed};
  if (!may_read()) return {Flow::blocked};
  const int inlet = Loop::current().reactor().pipe.inlet();
  const long result = ::splice(descriptor(), nullptr, inlet, nullptr, most, SPLICE_F_NONBLOCK);
  // A full pipe also makes it come up short, so that says nothing.
  return after_read(result, 0);
}

Transfer Socket::after_read(long result, std::size_t most) {
  Edge& reading = watch_->reading;
  const auto bytes = static_cast<std::uint32_t>(std::max(result, 0L));
  reading.seems_drained = bytes > 0 && (bytes < most || bytes == reading.unread);
  reading.unread -= std::min(reading.unread, bytes);
  if (result > 0) return {Flow::ready, bytes};
  if (result == 0) return {Flow::ended};
  if (errno != EAGAIN) return {Flow::failed};
  reading.ready = false;
  return {Flow::blocked};
}

void Socket::presume_drained() {
  if (!watch_ || !std::exchange(watch_->reading.seems_drained, false)) return;
  Loop::current().reactor().presumptions.add(watch_->reading);
}

void Socket::expect_input() {
  if (!watch_) return;
  watch_->reading.ready = true;
  watch_->reading.presumed_hook.unlink();
}

Transfer Socket::write(std::span<const std::string_view> pieces, Then then) {
  if (!watch_) return {Flow::failed};
  if (!may_write()) return {Flow::blocked};
  std::array<iovec, most_pieces> vectors{};
  msghdr message{.msg_iov = vectors.data()};
  std::size_t total = 0;
  for (const std::string_view piece : pieces) {
    if (piece.empty()) continue;
    vectors[message.msg_iovlen++] = {const_cast<char*>(piece.data()), piece.size()};
    total += piece.size();
  }
  const int flags = MSG_NOSIGNAL | (then == Then::stay_open ? 0 : MSG_MORE);
  const long result =
      message.msg_iovlen == 1
          ? ::syscall(SYS_sendto, descriptor(), vectors[0].iov_base, total, flags, nullptr, 0)
          : ::syscall(SYS_sendmsg, descriptor(), &message, flags);
  return after_write(result, total);
}

Transfer Socket::write_from_pipe(std::size_t bytes) {
  if (!watch_) return {Flow::failed};
  if (!may_write()) return {Flow::blocked};
  const int outlet = Loop::current().reactor().pipe.outlet();
  return after_write(::splice(outlet, nullptr, descriptor(), nullptr, bytes, SPLICE_F_NONBLOCK),
                     bytes);
}

void Socket::take_from_pipe(std::span<char> into) {
  // Bytes left behind would go to another connection.
  const int outlet = Loop::current().reactor().pipe.outlet();
  if (::read(outlet, into.data(), into.size()) != std::ssize(into)) std::abort();
}

bool Socket::may_write() const {
  return !watch_->writing || watch_->writing->ready;
}

Transfer Socket::after_write(long result, std::size_t total) {
  if (result < 0 && errno != EAGAIN) return {Flow::failed};
  const auto bytes = static_cast<std::size_t>(std::max(result, 0L));
  if (bytes == total) return {Flow::ready, bytes};
  await_writable();
  return {Flow::blocked, bytes};
}

void Socket::await_writable() {
  if (!watch_->writing) {
    watch_->writing = std::make_unique<Edge>();
    Loop::current().reactor().epoll.start_op(Epoll::write_op, descriptor(), watch_->registration,
                                             watch_->writing.get(), false, false);
  }
  watch_->writing->ready = false;
  watch_->writing->owner = watch_->reading.owner;
}

bool Socket::has_input() const {
  return (events_now(descriptor(), POLLIN) & POLLIN) != 0;
}

std::size_t Socket::unread_size() {
  int size = 0;
  if (!watch_ || ::ioctl(descriptor(), FIONREAD, &size) != 0) return 0;
  return watch_->reading.unread = static_cast<std::uint32_t>(size);
}

Hangup Socket::hangup() const {
  if (!watch_) return Hangup::full;
  const short events = events_now(descriptor(), POLLRDHUP);
  if ((events & (POLLERR | POLLHUP)) != 0) return Hangup::full;
  return (events & POLLRDHUP) != 0 ? Hangup::half : Hangup::none;
}

void Socket::close_write() const {
  if (watch_) ::shutdown(descriptor(), SHUT_WR);
}

void Socket::reset() {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  if (watch_) ::setsockopt(descriptor(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

}  // namespace spillway::io
