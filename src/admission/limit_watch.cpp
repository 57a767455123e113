// The parts of Engine, Ticket and Claims that show how near limits run to their allowance, and for
// which keys. They change no decision.
#include "bindings.hpp"
#include "spillway/admission/ticket.hpp"

namespace spillway::admission {
namespace {

constexpr std::size_t longest_key_part = 512;

bool counts_seats(const BoundLimit& bound) {
  return bound.rule->kind == routing::LimitRule::Kind::concurrency;
}

bool counts_by_key(const BoundLimit& bound) {
  return !bound.rule->per.empty() && !bound.rule->yield_to;
}

// Over a longer period, one second's traffic says little of how much is left.
bool is_judged_by_flow(const BoundLimit& bound, const limit::Allowance& allowance) {
  return !counts_seats(bound) && !bound.rule->yield_to &&
         allowance.period <= std::chrono::seconds(1);
}

double share_in_use(const Shared& shared, const BoundLimit& bound,
                    const limit::Allowance& allowance, std::uint64_t key, Instant now) {
  if (counts_seats(bound)) {
    return bound.state->bulkhead.occupancy(key).first /
           std::max(static_cast<double>(allowance.count), 1.0);
  }
  const bool has_ledger = bound.is_leased && shared.leases->cluster.online;
  const auto* account =
      has_ledger ? static_cast<const RateAccount*>(shared.leases->find(*bound.state, key))
                 : nullptr;
  const std::uint64_t left = account ? account->lease.standing(now).remaining
                                     : bound.state->rate->standing(allowance, key, now).remaining;
  return std::max(1 - static_cast<double>(left) / static_cast<double>(allowance.burst), 0.0);
}

double usage_of(const Shared& shared, const BoundLimit& bound, const KeySampler::Tally& tally,
                Instant now) {
  const limit::Allowance& allowance = tally.allowance;
  if (!is_judged_by_flow(bound, allowance))
    return share_in_use(shared, bound, allowance, tally.key, now);
  const double flow = tally.charged / bound.state->sampler.seconds_covered();
  return flow * to_seconds(allowance.period) / static_cast<double>(allowance.count);
}

std::optional<double> usage_of(const Shared& shared, const BoundLimit& bound, Instant now) {
  if (counts_by_key(bound)) {
    double most = 0;
    for (const KeySampler::Tally& tally : bound.state->sampler.tallies(now)) {
      most = std::max(most, usage_of(shared, bound, tally, now));
    }
    return most;
  }
  if (is_judged_by_flow(bound, bound.allowance)) return std::nullopt;
  const limit::Allowance seats{.count = bound.rule->concurrency};
  return share_in_use(shared, bound, counts_seats(bound) ? seats : bound.allowance, 0, now);
}

}  // namespace

void Engine::watch_limits(bool watch, Instant now) {
  const Turn turn(*shared_, now);
  shared_->watches_limits = watch;
}

Status Engine::status_with_usage(const Policy& policy, Instant now) {
  Status figures = status(policy, now);
  const auto add_usage = [&](const std::vector<BoundLimit>& list, std::vector<Status::Limit>& to) {
    if (list.empty()) return;
    // A turn for each list, so that many routes do not hold the workers up.
    const Turn turn(*shared_, now);
    for (std::size_t i = 0; i < list.size(); ++i)
      to[i].usage = usage_of(*shared_, list[i], turn.now());
  };
  add_usage(policy.bindings_->limits, figures.limits);
  for (std::size_t i = 0; i < figures.routes.size(); ++i) {
    add_usage(policy.bindings_->routes[i].limits, figures.routes[i].limits);
  }
  return figures;
}

std::vector<HeavyKey> Engine::heavy_keys(const Policy& policy, const LimitPlace& place,
                                         Instant now) {
  const Bindings& bindings = *policy.bindings_;
  const BoundLimit& bound =
      (place.route ? bindings.routes[*place.route].limits : bindings.limits)[place.index];
  std::vector<HeavyKey> keys;
  const Turn turn(*shared_, now);
  KeySampler& sampler = bound.state->sampler;
  for (const KeySampler::Tally& tally : sampler.tallies(turn.now())) {
    const double seconds = sampler.seconds_covered();
    keys.push_back({tally.parts, tally.requests / seconds, tally.refused / seconds,
                    usage_of(*shared_, bound, tally, turn.now())});
  }
  return keys;
}

void Ticket::sample_keys(Instant now) {
  for (const routing::AppliedLimit& applied : description_.limits) {
    const BoundLimit& bound =
        (applied.top_level ? bindings_->limits : route_->limits)[applied.index];
    if (!counts_by_key(bound)) continue;
    const std::uint32_t weight = bound.state->sampler.weigh(now);
    if (weight == 0) continue;
    claims_.mark_as_sampled(bound, weight);

    // Fewer for each where there are thousands of limits, to bound the memory of all.
    const std::size_t capacity = std::clamp<std::size_t>(32'768 / bindings_->limit_count, 4, 32);
    KeySampler::Tally& tally = bound.state->sampler.count(applied.key, weight, capacity, now);
    const routing::LimitRule& rule = *bound.rule;
    const std::optional<std::uint32_t> own = applied.override_index;
    if (counts_seats(bound)) {
      tally.allowance.count = own ? rule.overrides[*own].concurrency : rule.concurrency;
    } else {
      tally.allowance = own ? bound.overrides[*own] : bound.allowance;
    }
    if (tally.parts.empty()) tally.parts = key_parts(rule, applied);
  }
}

std::vector<KeyPart> Ticket::key_parts(const routing::LimitRule& rule,
                                       const routing::AppliedLimit& applied) const {
  using Kind = routing::KeySource::Kind;
  const auto read = [&](const routing::KeySource& source) {
    return policy_->router().key_text(*request_, description_, source, &applied);
  };
  std::vector<KeyPart> parts;
  for (const routing::KeySource& source : rule.per) {
    const Kind kind = source.kind == Kind::caller ? policy_->rules().caller.kind : source.kind;
    const std::optional<std::string> text = read(source);
    parts.push_back(text ? KeyPart{kind, text->substr(0, longest_key_part)}
                         : KeyPart{Kind::ip, *read({Kind::ip})});
  }
  return parts;
}

void Claims::mark_as_sampled(const BoundLimit& limit, std::uint32_t weight) {
  for (RateClaim& claim : rates_) {
    if (claim.limit == &limit) claim.sample = {claim.key, weight};
  }
  for (SeatClaim& claim : seats_) {
    if (claim.limit == &limit) claim.sample = {claim.seat.key, weight};
  }
}

}  // namespace spillway::admission
