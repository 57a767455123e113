// A call from the response head on.
#include "call.hpp"
#include "spillway/http/meaning.hpp"

namespace spillway::proxy {
namespace {

using std::chrono::milliseconds;

// A body that takes longer is taken for a stream, whatever its type.
constexpr auto long_body_after = std::chrono::seconds(1);
// The trailers of a gRPC call that is no stream come right behind its message.
constexpr auto grpc_trailers_within = milliseconds(50);
constexpr auto reader_stalled_after = milliseconds(250);
constexpr auto crowding_look_interval = milliseconds(250);

}  // namespace

using transport::Presence;

io::Task<> Call::relay() {
  const http::Head& head = response();
  const bool is_tunnel = head.status == 101;
  is_stream_ = is_tunnel || grpc_.may_stream || http::is_event_stream(head);
  reader_stalled_ = false;
  head_relayed_ = io::now();
  stream_from_ = is_stream_ && !grpc_.may_stream ? io::now() : io::now() + long_body_after;
  body_.stop_keeping();

  // An event stream may not write for long, so a close after its head has to count as leaving.
  // Elsewhere it may be a half-close, and the next write tells.
  close_means_leaving_ = is_stream_ && !is_tunnel && client_->presence() == Presence::present;
  client_->send_head(head);
  download_.start(*stream_, *client_, ticket_);
  if (is_tunnel) upload_.start(*client_, *stream_, ticket_);
  for (Step step = relay_step(); !step.over; step = relay_step()) {
    co_await routine_.pause(step.look_again);
  }
  bytes_relayed_ = download_.bytes();
}

Call::Step Call::relay_step() {
  using State = Pump::State;
  const unsigned status = response().status;
  const Instant upload_due = advance_upload();
  if (client_->was_cut() || upload_.state() == State::source_failed) return {.over = true};

  // A service that accepts a request may answer first and read afterwards.
  const bool upload_matters = !upload_.has_stopped() && status < 300 && !grpc_.is_call;
  if (download_.run() == State::ended) {
    on_response_end();
    // The last bytes leave after the slot is free, so the client's next request finds it so.
    if (!upload_matters) return {.over = true};
    download_.run();
  }
  const State state = download_.state();
  if (state == State::sink_failed || (state == State::done && !upload_matters)) {
    return {.over = true};
  }

  // gRPC's flow control is the application's own, so there a full window is no stall.
  const bool may_be_quiet = grpc_.may_stream || (is_stream_ && state == State::awaiting_source &&
                                                 upload_.state() != State::awaiting_sink);
  const Instant give_up = std::max(upload_.last_progress(), download_.last_progress()) +
                          (may_be_quiet ? bounds_->stream_idle_timeout : bounds_->idle_timeout);
  if (state == State::source_failed) {
    // Tunnels often end in a reset, and a service resets a call at the client's deadline.
    const bool is_usual = status == 101 || is_at_client_deadline();
    return break_off(is_usual ? http::Reason::upstream_timeout : http::Reason::upstream_error,
                     is_usual ? "" : stream_->failure().cause);
  }
  if (io::now() >= std::min(give_up, grpc_.cancel_at())) {
    const bool stalled = state == State::awaiting_source && upload_.has_stopped() && !is_stream_ &&
                         io::now() >= give_up;
    return break_off(http::Reason::upstream_timeout, stalled ? "a response body stalled" : "");
  }

  const Step client = watch_client();
  const Step reader = watch_reader();
  return {.over = client.over || reader.over,
          .look_again = std::min({client.look_again, reader.look_again, watch_for_stream(),
                                  upload_due, download_.resume_at(), give_up, grpc_.cancel_at()})};
}

void Call::on_response_end() {
  const http::Fields trailers = stream_->trailers();
  ticket_.charge_cost(io::now(), trailers);
  if (!grpc_.is_call) return;
  const std::optional<unsigned> status = http::grpc::http_status(trailers);
  status_ = status.value_or(status_);
  if (!reported_ || status) report({.status = status_});
}

// `services_fault` is empty if it is not to blame.
Call::Step Call::break_off(http::Reason reason, std::string_view services_fault) {
  if (!services_fault.empty()) {
    upstream_->log_failure(services_fault);
    report({.kind = admission::CallResult::Kind::broken});
  }
  if (grpc_.is_call && http::grpc::can_end_early(response())) {
    const http::ReasonTraits& why = http::traits(reason);
    status_ = why.status;
    const std::array<http::Field, 3> trailers{{{"grpc-status", why.grpc_status},
                                               {"grpc-message", why.detail},
                                               {"Spillway-Reason", why.name}}};
    client_->send_end(trailers);
  }
  return {.over = true};
}

// Gives back an adaptive slot once the response no longer measures the service's work.
Instant Call::watch_for_stream() {
  if (grpc_.may_stream && download_.bytes() > 0) {
    stream_from_ = std::min(stream_from_, io::now() + grpc_trailers_within);
  }
  const Pump::State state = download_.state();
  const bool is_stream = io::now() >= stream_from_;
  if (is_stream && !reported_) report({.status = status_});
  if (is_stream || state == Pump::State::awaiting_sink || state == Pump::State::throttled) {
    ticket_.release_adaptive_slot(io::now());
  }
  return is_stream ? never : stream_from_;
}

Call::Step Call::watch_client() {
  // An upload, a tunnel's too, finds out by itself, and must first pass on what was sent.
  if (!upload_.has_stopped()) return {};
  const Presence presence = client_->presence();
  return {.over = presence == Presence::gone ||
                  (presence == Presence::half_closed && close_means_leaving_)};
}

Call::Step Call::watch_reader() {
  const Instant stalled_from = download_.state() == Pump::State::awaiting_sink
                                   ? download_.last_progress() + reader_stalled_after
                                   : never;
  const bool stalled = io::now() >= stalled_from;
  if (std::exchange(reader_stalled_, stalled) != stalled) {
    ticket_.set_client_paced(io::now(), stalled || !body_.is_complete());
  }
  if (!stalled) return {.look_again = stalled_from};
  return {.over = ticket_.crowds_out_others(io::now()),
          .look_again = io::now() + crowding_look_interval};
}

}  // namespace spillway::proxy
