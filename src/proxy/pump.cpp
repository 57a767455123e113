#include "pump.hpp"

#include "spillway/io/wire.hpp"

namespace spillway::proxy {
namespace {

using transport::Flow;

// What a slow reader leaves unsent is held in memory, so reads are large only while it keeps up
// and there is memory to spare.
constexpr std::size_t smallest_read = 15 << 10;

// One turn on the loop.
constexpr std::size_t bytes_per_turn = 1 << 20;
constexpr int pieces_per_turn = 1024;

}  // namespace

void Pump::start(transport::BodySource& source, transport::Stream& sink,
                 admission::Ticket& ticket) {
  *this = {};
  source_ = &source;
  sink_ = &sink;
  bare_sink_ = sink.bare_wire();
  ticket_ = &ticket;
  state_ = State::awaiting_source;
  quantum_ = ticket.bandwidth_quantum();
  if (quantum_) not_before_ = ticket.charge_bytes(io::now(), 0);
  read_size_ = io::Wire::largest_read;
  last_progress_ = io::now();
}

Pump::State Pump::run() {
  if (has_stopped()) return state_;
  if (source_ended_) return state_ = flush(State::done);
  if (state_ == State::awaiting_sink) {
    state_ = flush(State::awaiting_source);
    if (state_ != State::awaiting_source) return state_;
  }
  return state_ = move();
}

Pump::State Pump::move() {
  const std::uint64_t turn_end = bytes_ + bytes_per_turn;
  for (int pieces = 0; pieces < pieces_per_turn && bytes_ < turn_end; ++pieces) {
    if (io::now() < not_before_ && !source_->has_ended()) return flush(State::throttled);
    if (io::is_memory_tight()) read_size_ = smallest_read;
    const auto [read, sent] = move_piece(std::min(read_size_, quantum_.value_or(read_size_)));
    if (read.flow == Flow::blocked) return flush(State::awaiting_source);
    if (read.flow == Flow::failed) return State::source_failed;
    last_progress_ = io::now();
    if (read.flow == Flow::ended) {
      source_ended_ = true;
      sink_->send_end(source_->trailers());
      return State::ended;
    }
    bytes_ += read.bytes;
    if (quantum_) not_before_ = ticket_->charge_bytes(io::now(), read.bytes);
    if (sent == Flow::failed) return State::sink_failed;
    if (sent == Flow::blocked) {
      read_size_ = smallest_read;
      unsent_ = sink_->unsent();
      return State::awaiting_sink;
    }
    read_size_ = std::min(read_size_ + read.bytes, io::Wire::largest_read);
  }
  return flush(State::yielding);
}

Pump::Moved Pump::move_piece(std::size_t most) {
  if (bare_sink_ != nullptr) {
    if (const auto spliced = source_->splice_body(*bare_sink_, most)) {
      return {*spliced, spliced->flow == Flow::ready ? sink_->flush() : Flow::ready};
    }
  }
  const transport::Piece piece = source_->read_body(most);
  if (piece.flow != Flow::ready) return {{piece.flow}, Flow::ready};
  return {
      {piece.flow, piece.bytes.size()},
      source_->has_ended() ? sink_->send_last_of_body(piece.bytes) : sink_->send_body(piece.bytes)};
}

Pump::State Pump::flush(State then) {
  const Flow flow = sink_->flush();
  if (flow == Flow::failed) return State::sink_failed;
  const std::size_t unsent = flow == Flow::ready ? 0 : sink_->unsent();
  if (unsent < std::exchange(unsent_, unsent)) last_progress_ = io::now();
  return flow == Flow::ready ? then : State::awaiting_sink;
}

Instant Pump::resume_at() const {
  if (state_ == State::throttled) return not_before_;
  return state_ == State::yielding || state_ == State::ended ? io::now() : never;
}

}  // namespace spillway::proxy
