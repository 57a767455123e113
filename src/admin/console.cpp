#include "spillway/admin/console.hpp"

#include <fmt/format.h>

#include "dispatch.hpp"
#include "endpoints.hpp"

namespace spillway::admin {

using telemetry::Level;

Console::Console(Subject& subject, std::string_view version)
    : desk_(std::make_unique<Desk>(subject, version, io::now())) {}

Console::~Console() = default;

void Console::start() {
  desk_->events.add("start", Level::info, fmt::format("Spillway {} started", desk_->version));
  follow_token();
}

transport::Reply Console::respond(const http::Head& request, std::string_view body) {
  return dispatch(*desk_, request, body);
}

routing::Rules Console::switched(routing::Rules rules) const {
  for (const auto& [id, in_force] : desk_->switches.in_force()) in_force.apply_to(rules);
  return rules;
}

void Console::tick() {
  Subject& subject = desk_->subject;
  desk_->breakers.look(subject.engine(), subject.policy(), io::now(), desk_->events);
  follow_fleet();
  settle_switches(*desk_);
}

void Console::note_reload(const std::optional<std::string>& failure) {
  Desk& desk = *desk_;
  desk.reload_failure = failure;
  if (failure) {
    desk.events.add_and_log("reload", Level::error,
                            "reload failed, the old rules stay in force: " + *failure);
    return;
  }
  const RulesSource& source = desk.subject.source();
  desk.events.add_and_log("reload", Level::info,
                          fmt::format("reloaded {}, version {}", source.file.string(),
                                      desk.subject.settings().version));
  follow_token();
}

void Console::follow_token() {
  Subject& subject = desk_->subject;
  const bool is_on = !subject.settings().admin_token.empty();
  if (is_on == desk_->recorder.has_value()) return;
  subject.engine().watch_limits(is_on, io::now());
  if (is_on) {
    const admission::Status status = subject.engine().status(subject.policy(), io::now());
    desk_->recorder.emplace(Reading{subject.policy().rules(), subject.counters(), status},
                            io::now(), unix_seconds());
    recorder_timer_.wake_at(desk_->recorder->next_due());
  } else {
    desk_->recorder.reset();
    // Nobody could see or end them any more.
    desk_->switches.cancel_own();
    if (cluster::Fleet* fleet = subject.fleet()) fleet->set_figures({});
  }
}

// The cluster writes its own log lines.
void Console::follow_fleet() {
  Desk& desk = *desk_;
  const cluster::Fleet* fleet = desk.subject.fleet();
  if (fleet == nullptr) return;
  // A reload has joined anew, so the count of outages has begun again.
  if (std::exchange(desk.id_seen, fleet->own_id()) != fleet->own_id()) desk.outages_seen = 0;
  if (std::exchange(desk.outages_seen, fleet->outages()) != fleet->outages()) {
    desk.events.add("cluster", Level::error,
                    "Redis is away: each replica keeps to its share of the cluster's limits");
    desk.was_connected = false;
  }
  if (!std::exchange(desk.was_connected, fleet->connected()) && fleet->connected()) {
    desk.events.add("cluster", Level::info, "connected to Redis");
  }
}

void Console::record_second() {
  Desk& desk = *desk_;
  if (!desk.recorder) return;
  Subject& subject = desk.subject;
  if (io::now() >= desk.recorder->next_due()) {
    const admission::Status status =
        subject.engine().status_with_usage(subject.policy(), io::now());
    desk.recorder->record({subject.policy().rules(), subject.counters(), status}, io::now());
    if (cluster::Fleet* fleet = subject.fleet()) fleet->set_figures(to_text(own_figures(desk)));
  }
  recorder_timer_.wake_at(desk.recorder->next_due());
}

}  // namespace spillway::admin
