#include "tally.hpp"

#include <algorithm>

#include "flight.hpp"
#include "spillway/config/restate.hpp"

namespace spillway::simulate {
namespace {

constexpr std::int64_t most_steps = 720;

// Each is a multiple of the last, so that steps merge whole.
Duration wider(Duration step) {
  for (const std::int64_t seconds : {5, 10, 30, 60, 300, 600, 1800, 3600, 21'600, 86'400}) {
    if (std::chrono::seconds(seconds) > step) return std::chrono::seconds(seconds);
  }
  return 2 * step;
}

void merge_step(Step& into, const Step& other) {
  std::ranges::transform(into.outcomes, other.outcomes, into.outcomes.begin(), std::plus());
  into.peak_rate = std::max(into.peak_rate, other.peak_rate);
  into.longest_wait = std::max(into.longest_wait, other.longest_wait);
  into.most_in_flight = std::max(into.most_in_flight, other.most_in_flight);
  into.most_waiting = std::max(into.most_waiting, other.most_waiting);
}

// An error of the service is no refusal: the rules let that request through.
bool is_refusal(std::size_t outcome) {
  return outcome < forwarded && outcome != outcome_of(http::Reason::upstream_error) &&
         outcome != outcome_of(http::Reason::upstream_timeout);
}

}  // namespace

Tally::Tally(const routing::Rules& rules, Duration start, bool plots)
    : rules_(rules),
      start_(start),
      plots_(plots),
      routes_(rules.routes.size()),
      first_step_(std::chrono::floor<std::chrono::seconds>(start)) {
  all_.limits.resize(rules.limits.size());
  for (std::size_t i = 0; i < routes_.size(); ++i) {
    routes_[i].limits.resize(rules.routes[i].limits.size());
  }
}

Duration Tally::time_of(const Flight& flight) const {
  return start_ + flight.arrival().time_since_epoch();
}

Step& Tally::step_of(Route& route, Duration time) const {
  const auto index = static_cast<std::size_t>((time - first_step_) / step_);
  if (index >= route.result.steps.size()) route.result.steps.resize(index + 1);
  return route.result.steps[index];
}

void Tally::widen_steps_for(Duration time) {
  while ((time - first_step_) / step_ >= most_steps) {
    const Duration old_step = std::exchange(step_, wider(step_));
    const auto widen = [&](Route& route) {
      const std::vector<Step> steps = std::exchange(route.result.steps, {});
      Duration at = first_step_;
      for (const Step& step : steps)
        merge_step(step_of(route, std::exchange(at, at + old_step)), step);
    };
    widen(all_);
    std::ranges::for_each(routes_, widen);
  }
}

const std::string& Tally::caller_name(const Flight& flight) {
  if (caller_name_.empty()) caller_name_ = flight.caller_name();
  return caller_name_;
}

void Tally::arrive(const Flight& flight, const Airspace& space) {
  const routing::Description& described = flight.description();
  const Duration time = time_of(flight);
  caller_name_.clear();
  if (plots_) widen_steps_for(time);
  for (Route* route : {&all_, &routes_[described.route]}) {
    const std::uint64_t rate = route->meter.add(time);
    BusyCaller* busy = flight.caller() == 0 ? nullptr : route->meter.add_caller(flight.caller());
    if (busy && busy->caller.empty()) busy->caller = caller_name(flight);
    if (!plots_) continue;
    merge_step(
        step_of(*route, time),
        {.peak_rate = rate, .most_in_flight = space.in_flight, .most_waiting = space.waiting});
  }
  if (trusted_proxies_.contains(described.client)) ++from_trusted_proxies_;
}

void Tally::blame(MostAffected& affected, const Flight& flight, bool refused) {
  if (flight.caller() == 0) return;
  AffectedCaller& caller = affected.find(flight.caller());
  if (caller.caller.empty()) caller.caller = caller_name(flight);
  ++(refused ? caller.refused : caller.delayed);
}

void Tally::count(Route& route, const Flight& flight, std::size_t outcome, bool delayed) {
  RouteResult& result = route.result;
  const Duration wait = flight.wait().value_or(Duration());
  ++result.requests;
  ++result.outcomes[outcome];
  if (is_refusal(outcome)) {
    ++result.refused;
    blame(route.affected, flight, true);
  } else if (outcome != client_left) {
    ++result.admitted;
    if (delayed) {
      ++result.delayed;
      // Saturates, since the waits of a long log could add up to centuries.
      result.total_wait += std::min(wait, Duration::max() - result.total_wait);
      result.longest_wait = std::max(result.longest_wait, wait);
      blame(route.affected, flight, false);
    }
  }
  if (!plots_) return;
  Step& step = step_of(route, time_of(flight));
  ++step.outcomes[outcome];
  step.longest_wait = std::max(step.longest_wait, wait);
}

void Tally::finish(const Flight& flight, std::size_t outcome) {
  const std::size_t index = flight.description().route;
  caller_name_.clear();
  bool delayed = flight.wait() > Duration::zero();
  flight.ticket().list_effects(effects_);
  for (const admission::LimitEffect& effect : effects_) {
    const auto& top = rules_.limits;
    const bool is_top =
        !std::less()(effect.rule, top.data()) && std::less()(effect.rule, top.data() + top.size());
    Limit& limit = is_top ? all_.limits[effect.rule - top.data()]
                          : routes_[index].limits[effect.rule - rules_.routes[index].limits.data()];
    ++limit.result.requests;
    if (effect.refused) {
      ++limit.result.refused;
    } else if (!is_refusal(outcome) && outcome != client_left) {
      ++limit.result.admitted;
      if (!effect.delayed) continue;
      ++limit.result.delayed;
      delayed = true;
    } else {
      continue;
    }
    blame(limit.affected, flight, effect.refused);
  }
  count(all_, flight, outcome, delayed);
  count(routes_[index], flight, outcome, delayed);
}

RouteResult Tally::result_of(Route& route, const std::vector<routing::LimitRule>& limits,
                             const config::Settings& settings, bool knows_callers) {
  RouteResult result = std::move(route.result);
  route.meter.finish(result);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    LimitResult& limit = result.limits.emplace_back(std::move(route.limits[i].result));
    limit.label = limits[i].label;
    limit.wording = config::restate(settings, limits[i]);
    limit.dry_run = limits[i].dry_run;
    if (knows_callers) route.limits[i].affected.write_to(limit);
  }
  if (knows_callers) {
    route.affected.write_to(result);
  } else {
    result.caller_rates.reset();
    result.busiest.clear();
  }
  return result;
}

void Tally::write_to(Result& result, const config::Settings& settings, bool knows_callers) {
  if (all_.meter.lost_callers()) {
    result.notes.emplace_back(
        "Some minutes had over 400,000 callers. In the rates per caller, each second of the later "
        "ones counts as a caller of its own.");
  }
  result.first_step = first_step_;
  result.step = step_;
  result.all = result_of(all_, settings.rules.limits, settings, knows_callers);
  for (std::size_t i = 0; i < routes_.size(); ++i) {
    const routing::RouteRule& rule = settings.rules.routes[i];
    result.routes.push_back(result_of(routes_[i], rule.limits, settings, knows_callers));
    result.routes.back().name = rule.name;
  }
}

}  // namespace spillway::simulate
