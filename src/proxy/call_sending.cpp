// A call up to the response head.
#include "call.hpp"
#include "spillway/http/meaning.hpp"

namespace spillway::proxy {
namespace {

// A quiet gRPC stream may send no head, and then only its age tells it from a slow call.
constexpr auto headless_stream_after = std::chrono::seconds(10);
constexpr int most_resends = 3;

}  // namespace

using admission::CallResult;
using transport::Flow;
using transport::Reuse;

io::Task<std::optional<Setback>> Call::send(LocalUpstream& upstream) {
  upstream_ = &upstream;
  started_ = io::now();
  request_end_ = never;
  resends_ = 0;
  setback_.reset();
  reported_ = false;
  latency_.reset();
  if (body_.is_complete()) note_request_end();
  phase_ = Phase::drilling;
  while (!client_->was_cut()) {
    Step step;
    if (phase_ == Phase::drilling) step = drill();
    if (phase_ == Phase::connecting && !step.over) step = connect();
    if (phase_ == Phase::awaiting_head && !step.over) step = await_head();
    if (!step.over) step = watch_deadlines(step);
    if (step.over) co_return setback_;
    co_await routine_.pause(step.look_again);
  }
  co_return Setback{};
}

Call::Step Call::watch_deadlines(const Step& step) {
  if (io::now() >= deadline_) {
    const bool sent = phase_ != Phase::connecting;
    return fail(sent ? CallResult::Kind::timed_out : CallResult::Kind::not_connected,
                http::Reason::upstream_timeout, "no response in time");
  }
  const Instant look_again = std::min({step.look_again, deadline_, grpc_.cancel_at()});
  if (!grpc_.may_stream) return {.look_again = look_again};

  const bool left = client_->presence() == transport::Presence::gone;
  const Duration taken = io::now() - started_;
  if (io::now() >= grpc_.deadline || (left && is_at_client_deadline())) {
    return end_at_client_deadline();
  }
  if (left) return end_with({});
  if (taken < headless_stream_after) {
    return {.look_again = std::min(look_again, started_ + headless_stream_after)};
  }
  ticket_.release_adaptive_slot(io::now());
  return {.look_again = look_again};
}

Call::Step Call::end_at_client_deadline() {
  report({.kind = CallResult::Kind::timed_out, .abandoned = true});
  return end_with({http::Refusal{http::Reason::upstream_timeout}});
}

Call::Step Call::end_with(const Setback& setback) {
  setback_ = setback;
  return {.over = true};
}

Call::Step Call::drill() {
  if (const routing::DrillRule* drill = ticket_.drill()) {
    if (io::now() < started_ + drill->delay) return {.look_again = started_ + drill->delay};
    if (drill->status) {
      request_end_ = started_;
      report({.status = *drill->status});
      return end_with({http::Refusal{http::Reason::drill, *drill->status}, true});
    }
  }
  const bool repeatable =
      body_.stays_replayable() && http::is_idempotent(client_->request().method);
  open(repeatable ? Reuse::any : Reuse::recent);
  return {};
}

void Call::open(Reuse reuse) {
  close();
  stream_ = &upstream_->pool->open(routine_, {.reuse = reuse,
                                              .upgrades = !client_->request().upgrade.empty(),
                                              .connect_timeout = upstream_->rule->connect_timeout,
                                              .header_size = bounds_->header_size});
  phase_ = Phase::connecting;
}

Call::Step Call::connect() {
  const Flow flow = stream_->connect();
  if (flow == Flow::blocked) return {.look_again = stream_->check_at()};
  if (flow == Flow::failed) return on_stream_failed();

  http::Head& request = client_->request();
  const routing::UpstreamRule& rule = *upstream_->rule;
  const bool keeps_host = rule.preserve_host && !client_authority_.empty();
  request.authority = keeps_host ? client_authority_ : rule.origin.authority;
  if (grpc_.deadline != never) {
    grpc_timeout_ = http::grpc::timeout_text(grpc_.deadline - io::now());
    for (http::Field& field : request.fields) {
      if (field.is(http::grpc::timeout_field)) field.value = grpc_timeout_;
    }
  }
  stream_->send_head(request);
  request.authority = client_authority_;
  // We answer the expectation ourselves, as many services never do.
  if (std::exchange(request.expects_continue, false)) {
    client_->send_head({.status = 100, .phrase = http::status_phrase(100)});
    client_->flush();
  }
  body_.rewind();
  upload_.start(body_, *stream_, ticket_);
  phase_ = Phase::awaiting_head;
  return {};
}

Call::Step Call::await_head() {
  const Instant upload_due = advance_upload();
  if (upload_.state() == Pump::State::source_failed) {
    return end_with({body_.problem()});
  }
  // A service that stops reading may still have answered.
  Step step = read_heads();
  if (step.over || phase_ != Phase::awaiting_head) return step;

  step.look_again = std::min(step.look_again, upload_due);
  if (!upload_.has_stopped() && upload_.state() != Pump::State::awaiting_source) {
    const Instant give_up =
        upload_.last_progress() + (grpc_.may_stream ? bounds_->stream_idle_timeout
                                                    : std::min(bounds_->idle_timeout, timeout()));
    if (io::now() >= give_up) {
      return fail(CallResult::Kind::timed_out, http::Reason::upstream_timeout,
                  "the service stopped reading a request");
    }
    step.look_again = std::min(step.look_again, give_up);
  }
  return step;
}

Call::Step Call::read_heads() {
  // Interim responses wait for a slow client like any other bytes.
  if (client_->unsent() > 0 && client_->flush() == Flow::blocked) return {};
  const Flow flow = stream_->read_head();
  if (flow == Flow::blocked) return {};
  if (flow != Flow::ready) return on_stream_failed();

  const http::Head& head = response();
  if (head.status < 200 && head.status != 101) {
    if (head.status != 100) client_->send_head(head);
    return {.look_again = io::now()};
  }
  return on_final_head();
}

Call::Step Call::on_final_head() {
  const http::Head& head = response();
  const auto grpc_status = grpc_.is_call ? http::grpc::http_status(head.fields) : std::nullopt;
  status_ = grpc_status.value_or(head.status);
  note_latency();
  // A gRPC call's verdict is in its trailers, unless it failed at once.
  if (grpc_.is_call && !grpc_status && status_ == 200) return {.over = true};

  CallResult result{.status = status_};
  if (ticket_.route().retry && status_ >= 400) {
    result.retry_after = http::retry_after(head, std::chrono::system_clock::now());
    if (const auto pushback = http::grpc::pushback(head.fields)) result.retry_after = pushback;
  }
  report(result);
  return {.over = true};
}

Call::Step Call::on_stream_failed() {
  if (is_at_client_deadline()) return end_at_client_deadline();
  const transport::Failure failure = stream_->failure();
  const bool undelivered = failure.delivery == transport::Delivery::impossible;
  const bool repeatable = undelivered || (failure.delivery == transport::Delivery::unlikely &&
                                          http::is_idempotent(client_->request().method));
  if (failure.connection_was_at_fault && repeatable && body_.is_replayable() &&
      ++resends_ <= most_resends) {
    // The service closed a connection under us, which is no failure of its.
    open(Reuse::none);
    return {.look_again = io::now()};
  }
  return fail(undelivered ? CallResult::Kind::not_connected : CallResult::Kind::broken,
              failure.timed_out ? http::Reason::upstream_timeout : http::Reason::upstream_error,
              failure.cause);
}

Call::Step Call::fail(CallResult::Kind kind, http::Reason reason, std::string_view cause) {
  upstream_->log_failure(cause);
  report({.kind = kind});
  return end_with({http::Refusal{reason}, true});
}

}  // namespace spillway::proxy
