// A route's lists and limits, ready to be tested against requests. They point into the rules, and
// are immutable, so any thread may use them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "key.hpp"
#include "spillway/routing/address_set.hpp"
#include "spillway/routing/matcher.hpp"

namespace spillway::routing {

class CompiledCondition {
 public:
  CompiledCondition(const Condition& when, const Rules& rules, const KeyHasher& hasher);

  bool holds(Request& request, const RouteRule& route, Key& caller) const;
  const PathPattern* pattern() const { return matcher_.pattern(); }

 private:
  const Condition* when_;
  Matcher matcher_;
  KeyList callers_;
  KeyList not_callers_;
};

struct CompiledLimit {
  std::optional<CompiledCondition> when;
  std::vector<KeySource> per;
  bool is_per_caller = false;  // so the caller's hash serves as the key
  KeyList overrides;
  bool is_shared = false;  // by a cluster

  const PathPattern* pattern() const { return when ? when->pattern() : nullptr; }
};

std::vector<CompiledLimit> compile_limits(const std::vector<LimitRule>& limits, const Rules& rules,
                                          const KeyHasher& hasher);

class CompiledRoute {
 public:
  CompiledRoute(const RouteRule& rule, const Rules& rules, const KeyHasher& hasher);

  bool denies(const http::Address& client, Key& caller) const;
  const std::vector<CompiledLimit>& limits() const { return limits_; }

 private:
  struct Clients {
    AddressSet addresses;
    KeyList callers;
  };

  // Null where the route has no such list.
  std::unique_ptr<const Clients> allowed_;
  std::unique_ptr<const Clients> denied_;
  std::vector<CompiledLimit> limits_;
};

}  // namespace spillway::routing
