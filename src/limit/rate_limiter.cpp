#include "spillway/limit/rate_limiter.hpp"

#include <typeinfo>
#include <utility>

#include "bucket.hpp"
#include "fixed_window.hpp"
#include "meters.hpp"
#include "sliding_window.hpp"
#include "warm_up.hpp"

namespace spillway::limit {
namespace {

template <Law Single, Law PerKey = Single>
std::unique_ptr<Meters> meters_of(const RateSettings& settings, KeyBudget* keys) {
  if (settings.warm_up > Duration::zero()) {
    if (keys) return std::make_unique<MetersOf<Warmed<PerKey>, KeyedStore>>(*keys);
    return std::make_unique<MetersOf<Warmed<Single>, SingleStore>>();
  }
  if (keys) return std::make_unique<MetersOf<PerKey, KeyedStore>>(*keys);
  return std::make_unique<MetersOf<Single, SingleStore>>();
}

std::unique_ptr<Meters> make_meters(const RateSettings& settings, KeyBudget* keys) {
  if (settings.algorithm == Algorithm::sliding_window) {
    // 98.4% of the rate, and 90.9% in 56 bytes a key.
    return meters_of<SlidingWindow<60>, SlidingWindow<10>>(settings, keys);
  }
  if (settings.algorithm == Algorithm::fixed_window) return meters_of<FixedWindow>(settings, keys);
  return meters_of<Bucket>(settings, keys);
}

bool same_law(const Meters& a, const Meters& b) {
  return typeid(a) == typeid(b);
}

}  // namespace

RateLimiter::RateLimiter(const RateSettings& settings, KeyBudget* keys)
    : keys_(keys), meters_(make_meters(settings, keys)) {}

RateLimiter::~RateLimiter() = default;

void RateLimiter::reconfigure(const RateSettings& settings) {
  std::unique_ptr<Meters> wanted = make_meters(settings, keys_);
  if (same_law(*wanted, *meters_)) return;
  const auto used_before =
      std::ranges::find_if(former_, [&](const auto& former) { return same_law(*former, *wanted); });
  if (used_before != former_.end()) {
    std::swap(meters_, *used_before);
  } else {
    former_.push_back(std::exchange(meters_, std::move(wanted)));
  }
}

Instant RateLimiter::ready_at(const Allowance& allowance, std::uint64_t key, std::uint64_t cost,
                              Instant now) {
  return meters_for(allowance, key, now).ready_at(allowance, key, cost, now);
}

void RateLimiter::charge(const Allowance& allowance, std::uint64_t key, std::uint64_t cost,
                         Instant now, Instant granted) {
  if (cost > 0) meters_for(allowance, key, now).charge(allowance, key, cost, now, granted);
}

Standing RateLimiter::standing(const Allowance& allowance, std::uint64_t key, Instant now) {
  return meters_for(allowance, key, now).standing(allowance, key, now);
}

Meters& RateLimiter::meters_for(const Allowance& allowance, std::uint64_t key, Instant now) {
  if (former_.empty()) [[likely]] {
    return *meters_;
  }
  for (const auto& former : former_) {
    const std::uint64_t used = former->hand_over(allowance, key, now);
    if (used > 0) meters_->take_over(allowance, key, used, now);
  }
  std::erase_if(former_, [](const auto& former) { return former->empty(); });
  return *meters_;
}

}  // namespace spillway::limit
