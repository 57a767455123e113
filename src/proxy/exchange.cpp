#include "exchange.hpp"

#include "spillway/proxy/worker.hpp"

namespace spillway::proxy {
namespace {

// A body of unknown length may be a conversation, whose client waits for the response.
constexpr auto longest_read_ahead_of_unknown_length = std::chrono::seconds(1);

bool calls_for_fallback(const http::Refusal& refusal) {
  return refusal.status >= 502 && refusal.status <= 504;
}

void add_missing_fields(http::Head& head, const std::vector<routing::NamedValue>& fields) {
  const std::size_t present = head.fields.size();
  for (const auto& [name, value] : fields) {
    if (!http::find_field({head.fields.data(), present}, name))
      head.fields.push_back({name, value});
  }
}

}  // namespace

void Exchange::start(transport::ClientStream& client, boost::intrusive_ptr<LocalEdition> edition) {
  client_ = &client;
  edition_ = std::move(edition);
  arrival_ = io::now();
  called_ = false;
  fell_back_for_.reset();
  status_ = 0;
  own_size_.set(sizeof(Exchange));
  client.attach(*this);
  adopt(serve());
}

io::Task<> Exchange::serve() {
  std::optional<Setback> setback = describe();
  if (!setback && !body_.is_complete()) setback = co_await read_small_body();

  std::optional<Verdict> verdict;
  if (!setback) verdict = ticket_.admit(io::now(), !body_.is_complete() && !grpc_.may_stream);
  while (verdict) {
    if (verdict->kind == Verdict::Kind::wait) verdict = co_await wait_for_turn(*verdict);
    if (!verdict) {
      setback = Setback{};
    } else if (verdict->kind == Verdict::Kind::refuse) {
      setback =
          Setback{http::Refusal{.reason = verdict->reason, .retry_after = verdict->retry_after}};
      verdict = fall_back_after(*setback);
    } else {
      setback = co_await call_.send(prepare_call());
      verdict = retry_after(setback);
      if (!verdict && setback) verdict = fall_back_after(*setback);
      if (verdict) call_.close();
    }
  }
  if (!setback) {
    prepare_response();
    co_await call_.relay();
    status_ = call_.status();
  }
  finish(setback);
}

std::optional<Setback> Exchange::describe() {
  http::Head& request = client_->request();
  if (request.target.empty()) request.target = "*";
  description_ = &ticket_.describe(*edition_->shared().policy, request, client_->peer());
  body_.begin(*client_, ticket_.route(), edition_->bounds());
  grpc_ = GrpcTerms::of(*client_, *edition_->upstream(ticket_.upstream()).pool, io::now());
  if (grpc_.may_stream) body_.treat_as_stream(edition_->bounds());
  call_.begin(*client_, edition_->bounds(), grpc_);
  if (const auto problem = body_.problem()) return Setback{problem};
  if (!description_->problem.empty()) return Setback{http::bad_request(400, description_->problem)};
  return std::nullopt;
}

io::Task<std::optional<Setback>> Exchange::read_small_body() {
  const http::Head& request = client_->request();
  if (request.expects_continue || request.content_length > RequestBody::most_kept) {
    co_return std::nullopt;
  }
  Instant go_on = request.content_length ? never : io::now() + longest_read_ahead_of_unknown_length;
  if (grpc_.may_stream) go_on = io::now();
  transport::Flow flow = body_.read_ahead();
  while (flow == transport::Flow::blocked && io::now() < go_on) {
    co_await pause(std::min(go_on, body_.deadline()));
    flow = body_.read_ahead();
  }
  if (flow == transport::Flow::failed) co_return Setback{body_.problem()};
  co_return std::nullopt;
}

io::Task<std::optional<admission::Verdict>> Exchange::wait_for_turn(Verdict verdict) {
  using transport::Presence;
  for (;;) {
    const Presence presence = client_->presence();
    // A retry's backoff is no queue, so there a half-close means no more than it usually does.
    if (presence == Presence::gone || (presence == Presence::half_closed && !called_)) {
      co_return std::nullopt;
    }
    if (verdict.kind != Verdict::Kind::wait) co_return verdict;
    if (io::now() >= grpc_.deadline) co_return Verdict::refusal(http::Reason::queue_timeout);
    co_await pause(std::min(verdict.until, grpc_.deadline));
    verdict = ticket_.resume(io::now());
  }
}

LocalUpstream& Exchange::prepare_call() {
  if (!std::exchange(called_, true)) {
    first_call_ = io::now();
    http::Head& request = client_->request();
    if (!description_->resolved_target.empty()) request.target = description_->resolved_target;
    added_.add_to_request(request, client_->peer(), client_->scheme(), ticket_.route());
  }
  LocalUpstream& upstream = edition_->upstream(ticket_.upstream());
  if (!ticket_.route().exempt) upstream.counters->queue_wait.observe(ticket_.queue_wait());
  return upstream;
}

std::optional<admission::Verdict> Exchange::retry_after(const std::optional<Setback>& setback) {
  if (!ticket_.route().retry || (setback && !setback->reported)) return std::nullopt;
  return ticket_.retry(io::now(), body_.is_replayable(), call_.deadline());
}

std::optional<admission::Verdict> Exchange::fall_back_after(const Setback& setback) {
  if (!setback.refusal || !calls_for_fallback(*setback.refusal)) return std::nullopt;
  const std::optional<Verdict> verdict = ticket_.fall_back(io::now(), body_.is_replayable());
  if (verdict) {
    fell_back_for_ = setback.refusal->reason;
    call_.restart_timeout();
  }
  return verdict;
}

void Exchange::prepare_response() {
  http::Head& response = call_.response();
  ticket_.charge_cost(io::now(), response.fields);
  added_.add_quotas(response, ticket_.quotas());
  if (fell_back_for_) {
    response.fields.push_back({"Spillway-Reason", http::traits(*fell_back_for_).name});
  }
}

void Exchange::answer(const http::Refusal& refusal) {
  const routing::RouteRule& route = ticket_.route();
  http::Head& head = answer_.head();
  if (grpc_.is_call) {
    answer_.make_for_grpc(refusal);
  } else if (route.fallback && !route.fallback->upstream && calls_for_fallback(refusal)) {
    answer_.make(route.fallback->status, route.fallback->body);
    add_missing_fields(head, route.fallback->headers);
    answer_.add_reason(refusal.reason);
  } else {
    answer_.make(refusal);
  }
  add_missing_fields(head, route.refusal_headers);
  added_.add_quotas(head, ticket_.quotas());
  status_ = grpc_.is_call ? refusal.status : head.status;
  body_.discard_if_small();
  client_->send_head(head);
  client_->send_body(answer_.body());
  client_->send_end({});
}

void Exchange::finish(const std::optional<Setback>& setback) {
  using http::Outcome;
  call_.close();
  Outcome outcome = fell_back_for_ ? Outcome(*fell_back_for_) : Outcome::forwarded();
  std::uint64_t bytes = call_.bytes_relayed();
  if (setback && setback->refusal) {
    answer(*setback->refusal);
    outcome = Outcome(setback->refusal->reason);
    bytes = answer_.body().size();
  } else if (setback) {
    outcome = Outcome::client_left();
  }

  const Duration duration = io::now() - arrival_;
  telemetry::RouteCounters& counters = edition_->route_counters(description_->route);
  counters.outcomes[outcome.index()].add();
  if (status_ != 0) counters.status_classes[std::min(status_ / 100, 5U) - 1].add();
  const bool forwarded = outcome.index() == Outcome::forwarded().index();
  if (forwarded && status_ >= 500) counters.service_errors.add();
  (forwarded ? counters.forwarded_duration : counters.other_duration).observe(duration);
  if (edition_->shared().access_log) {
    const http::Head& request = client_->request();
    const auto keys = edition_->shared().policy->router().logged_keys(request, *description_);
    static thread_local std::vector<admission::LimitEffect> effects;
    ticket_.list_effects(effects);
    worker_.log_access({.arrival = std::chrono::system_clock::now() - duration,
                        .client = description_->client,
                        .caller = description_->caller,
                        .method = request.method,
                        .host = request.authority,
                        .target = request.target,
                        .route = ticket_.route().name,
                        .outcome = outcome,
                        .status = status_,
                        .bytes = bytes,
                        .duration = duration,
                        .upstream_duration = call_.latency(),
                        .wait = called_ ? std::optional(first_call_ - arrival_) : std::nullopt,
                        .keys = keys,
                        .effects = effects});
  }
  ticket_.finish(io::now());
  client_->close();
}

void Exchange::on_done() {
  body_.end();
  added_.clear();
  own_size_.set(0);
  edition_.reset();
  std::unique_ptr<Exchange> self(this);
  // No bound on memory sees a spare exchange, so one that a long target has grown is not kept.
  if (description_->resolved_target.capacity() <= 1024) worker_.retire(std::move(self));
}

std::size_t Exchange::held() const {
  return own_size_.bytes() + body_.held() + call_.held() + added_.held();
}

}  // namespace spillway::proxy
