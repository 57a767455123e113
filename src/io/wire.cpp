#include "spillway/io/wire.hpp"

#include <array>
#include <memory>

namespace spillway::io {
namespace {

// Below this, a copy costs less than a system call of its own.
constexpr std::size_t gather_up_to = 12 << 10;

struct SharedInput {
  Wire* owner = nullptr;
  std::string_view unconsumed;
};
constinit thread_local SharedInput shared_input;

char* shared_area() {
  thread_local const auto area =
      std::make_unique_for_overwrite<std::array<char, Wire::largest_read>>();
  return area->data();
}

}  // namespace

Wire::~Wire() {
  if (tls_ && unsent() == 0) flush(Then::close);
  discard_input();
}

void Wire::take_over(Wire& other) {
  input_.append(other.input());
  other.discard_input();
  socket_ = std::move(other.socket_);
  tls_ = std::move(other.tls_);
  if (tls_) tls_->move_to(socket_);
}

Flow Wire::handshake() {
  const Flow flow = tls_->handshake();
  send_tls_replies();
  return flow;
}

std::string_view Wire::input() const {
  return shared_input.owner == this ? shared_input.unconsumed : input_.view();
}

void Wire::consume(std::size_t bytes) {
  if (shared_input.owner == this) {
    shared_input.unconsumed.remove_prefix(bytes);
  } else {
    // The memory stays until the next fill, since the caller may still be using the bytes.
    input_.skip(bytes);
  }
}

Flow Wire::fill(std::size_t most) {
  if (input_.empty()) input_.clear();
  if (read_failed_) return Flow::failed;
  send_tls_replies();
  if (!(tls_ ? tls_->may_read() : socket_.may_read())) return Flow::blocked;
  if (Wire* last = std::exchange(shared_input.owner, nullptr)) {
    last->input_.append(shared_input.unconsumed);
  }
  char* const area = shared_area();
  const std::span into(area, std::min(most, largest_read));
  const Transfer read = tls_ ? tls_->read(into) : socket_.read(into);
  send_tls_replies();
  // The kernel reports a reset once, and an orderly end from then on.
  read_failed_ = read.flow == Flow::failed;
  if (read.flow != Flow::ready) return read.flow;
  if (input_.empty()) {
    shared_input = {this, {area, read.bytes}};
  } else {
    input_.append({area, read.bytes});
  }
  return Flow::ready;
}

Flow Wire::write(std::string_view bytes, std::string_view suffix, Then then) {
  if (write_failed_) return Flow::failed;
  if (output_.size() + bytes.size() >= gather_up_to) return send(bytes, suffix, then);
  output_.append(bytes);
  output_.append(suffix);
  return Flow::ready;
}

Transfer Wire::splice_from(Wire& source, std::size_t most) {
  const Transfer read =
      source.read_failed_ ? Transfer{Flow::failed} : source.socket_.read_into_pipe(most);
  source.read_failed_ = read.flow == Flow::failed;
  if (read.flow != Flow::ready) return read;

  Transfer sent{flush(Then::send_more)};
  if (sent.flow == Flow::ready) sent = socket_.write_from_pipe(read.bytes);
  has_sent_ |= sent.bytes > 0;
  write_failed_ = sent.flow == Flow::failed;
  if (const std::size_t rest = read.bytes - sent.bytes; rest > 0) {
    Socket::take_from_pipe({output_.prepare(rest), rest});
    output_.commit(rest);
  }
  return read;
}

Flow Wire::flush(Then then) {
  if (!tls_ && output_.empty() && !write_failed_) return Flow::ready;
  return send({}, {}, then);
}

Flow Wire::send(std::string_view bytes, std::string_view suffix, Then then) {
  return tls_ ? send_sealed(bytes, suffix, then) : transmit(output_, bytes, suffix, then);
}

Flow Wire::send_sealed(std::string_view bytes, std::string_view suffix, Then then) {
  write_failed_ |= !tls_->seal(output_.view()) || !tls_->seal(bytes) || !tls_->seal(suffix);
  output_.clear();
  if (then == Then::close) tls_->seal_close();
  if (tls_->sealed().empty() && !write_failed_) return Flow::ready;
  return transmit(tls_->sealed(), {}, {}, then);
}

// Reading makes records too: the handshake's, and alerts.
void Wire::send_tls_replies() {
  if (tls_ && !tls_->sealed().empty()) {
    transmit(tls_->sealed(), {}, {}, Then::stay_open);
  }
}

Flow Wire::transmit(Buffer& queue, std::string_view bytes, std::string_view suffix, Then then) {
  const std::array pieces{queue.view(), bytes, suffix};
  Transfer sent = write_failed_ ? Transfer{Flow::failed} : socket_.write(pieces, then);
  if (sent.flow == Flow::failed) {
    write_failed_ = true;
    queue.clear();
    return Flow::failed;
  }
  has_sent_ |= sent.bytes > 0;
  if (sent.flow == Flow::ready) {
    queue.clear();
    return Flow::ready;
  }
  const auto written_of = [&sent](std::string_view piece) {
    const std::size_t part = std::min(sent.bytes, piece.size());
    sent.bytes -= part;
    return part;
  };
  queue.consume(written_of(queue.view()));
  queue.append(bytes.substr(written_of(bytes)));
  queue.append(suffix.substr(written_of(suffix)));
  return sent.flow;
}

void Wire::close_write() {
  flush(Then::close);
  socket_.close_write();
}

void Wire::abort() {
  socket_.reset();
  tls_.reset();
  discard_input();
  output_.clear();
  read_failed_ = write_failed_ = true;
}

void Wire::discard_input() {
  if (shared_input.owner == this) shared_input = {};
  input_.clear();
}

}  // namespace spillway::io
