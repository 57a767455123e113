// What goes on through all of a call: its upload, its clock and its report.
#include "call.hpp"

namespace spillway::proxy {
namespace {

// An upload that waits for its client after this long says nothing about the service.
constexpr auto slow_upload_after = std::chrono::milliseconds(50);
// A client's shorter deadline is its own impatience rather than the service's failure.
constexpr auto shortest_fair_deadline = std::chrono::seconds(1);

}  // namespace

using admission::CallResult;

void Call::begin(transport::ClientStream& client, const config::Bounds& bounds,
                 const GrpcTerms& grpc) {
  client_ = &client;
  grpc_ = grpc;
  bounds_ = &bounds;
  client_authority_ = client.request().authority;
  deadline_ = never;
  latency_.reset();
  bytes_relayed_ = 0;
}

// The client and the service time the call too, and either's reset may beat our timer.
bool Call::is_at_client_deadline() const {
  return io::now() + (io::now() - started_) / 10 >= grpc_.cancel_at();
}

void Call::note_request_end() {
  request_end_ = io::now();
  if (deadline_ == never) deadline_ = request_end_ + timeout();
}

Duration Call::timeout() const {
  const Duration usual =
      grpc_.may_stream ? bounds_->stream_idle_timeout : routing::UpstreamRule::usual_timeout;
  return ticket_.route().timeout.value_or(upstream_->rule->timeout.value_or(usual));
}

Instant Call::advance_upload() {
  if (upload_.has_stopped()) return never;
  if (upload_.run() == Pump::State::ended) upload_.run();
  const Pump::State state = upload_.state();
  if (state == Pump::State::throttled && upload_.bytes() > 0) {
    // A bandwidth limit's delay is ours, so the service's time starts when it is over.
    request_end_ = deadline_ = never;
  } else if (request_end_ == never && (body_.has_ended() || state == Pump::State::sink_failed)) {
    note_request_end();
    ticket_.set_client_paced(io::now(), false);
  }
  Instant due = upload_.resume_at();
  if (state == Pump::State::awaiting_source || state == Pump::State::throttled) {
    if (io::now() >= started_ + slow_upload_after) {
      ticket_.release_adaptive_slot(io::now());
    } else {
      due = std::min(due, started_ + slow_upload_after);
    }
  }
  return state == Pump::State::awaiting_source ? std::min(due, body_.deadline()) : due;
}

void Call::note_latency() {
  latency_ = io::now() - std::min(request_end_, io::now());
  upstream_->counters->duration.observe(*latency_);
}

void Call::report(CallResult result) {
  if (!latency_) note_latency();
  result.latency = *latency_;
  const bool ran_out = result.kind != CallResult::Kind::responded || result.status == 504;
  if (ran_out && is_at_client_deadline() && request_end_ > io::now() - shortest_fair_deadline) {
    result.kind = CallResult::Kind::cancelled;
    result.abandoned = true;
  }
  // Looking costs a system call, and only the queue and second calls care.
  const routing::RouteRule& route = ticket_.route();
  const bool waited = ticket_.queue_wait() > Duration::zero();
  if (waited || route.retry || route.fallback) {
    const transport::Presence presence = client_->presence();
    result.abandoned |= presence == transport::Presence::gone ||
                        (waited && presence == transport::Presence::half_closed);
  }
  reported_ = true;
  ticket_.report(io::now(), result);
}

void Call::close() {
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->close();
}

}  // namespace spillway::proxy
