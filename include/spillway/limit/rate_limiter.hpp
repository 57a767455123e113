// The counts of one rate limit, for each of its keys. Asking changes no count, so a request's
// limits can all be checked before any is charged. Not thread-safe: the admission lock guards it,
// and `now` never goes back.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spillway/limit/allowance.hpp"
#include "spillway/limit/key_budget.hpp"

namespace spillway::limit {

struct Standing {
  std::uint64_t remaining = 0;
  Duration reset{};  // until all is available again or, if nothing remains, until something is
};

class Meters;

class RateLimiter {
 public:
  // With `keys` it counts each key apart. Without, it ignores the key and counts more finely.
  RateLimiter(const RateSettings& settings, KeyBudget* keys);
  ~RateLimiter();

  // Under another algorithm, each key takes what it has used along when it is next seen.
  void reconfigure(const RateSettings& settings);

  // The first instant from `now` on at which `cost` passes, behind all that was charged before.
  Instant ready_at(const Allowance& allowance, std::uint64_t key, std::uint64_t cost, Instant now);
  // `granted` is what ready_at() said. With `now` instead, what does not fit becomes a debt.
  void charge(const Allowance& allowance, std::uint64_t key, std::uint64_t cost, Instant now,
              Instant granted);
  Standing standing(const Allowance& allowance, std::uint64_t key, Instant now);

 private:
  Meters& meters_for(const Allowance& allowance, std::uint64_t key, Instant now);

  KeyBudget* keys_;
  std::unique_ptr<Meters> meters_;
  std::vector<std::unique_ptr<Meters>> former_;  // of other laws, while they still hold keys
};

}  // namespace spillway::limit
