// The rules as typed, validated values. Immutable once loaded, so any thread may read them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spillway/http/address.hpp"
#include "spillway/limit/settings.hpp"
#include "spillway/overload/settings.hpp"

namespace spillway::routing {

// Keys a hash, so that clients cannot choose keys that collide.
using HashSecret = std::array<std::uint8_t, 16>;

struct NamedValue {
  std::string name;
  std::string value;
};

struct KeySource {
  enum class Kind : std::uint8_t { ip, caller, host, path, header, query, cookie, param };
  Kind kind = Kind::ip;
  std::string name;

  bool operator==(const KeySource&) const = default;
};

// In the order of KeySource::Kind.
inline constexpr std::array<std::string_view, 8> key_source_words{
    "ip", "caller", "host", "path", "header", "query", "cookie", "param"};

// Every part that is given must hold.
struct Match {
  std::optional<std::string> path;
  std::optional<std::string> prefix;
  std::optional<std::string> regex;
  std::vector<std::string> hosts;
  std::vector<std::string> methods;
  std::vector<NamedValue> headers;
};

struct Condition {
  Match match;
  std::vector<std::string> callers;
  std::vector<std::string> not_callers;
  std::vector<std::string> entries;
};

// A different amount for one key. `rate` or `concurrency` applies, as the limit's kind says.
struct Override {
  std::string key;
  limit::Rate rate;
  std::uint32_t concurrency = 0;
};

struct LimitRule {
  enum class Kind : std::uint8_t { rate, bandwidth, concurrency };
  enum class Scope : std::uint8_t { local, cluster };
  Kind kind = Kind::rate;
  std::string name;          // empty if unnamed
  std::string label;         // for metrics: the name, or else the position; unique in its list
  std::string identity;      // equal across reloads for the same limit; unique in its list
  limit::RateSettings rate;  // in bytes for a bandwidth limit
  std::uint32_t concurrency = 0;
  Duration max_wait{};
  std::vector<KeySource> per;
  std::vector<Override> overrides;
  std::optional<Condition> when;
  std::optional<std::size_t> yield_to;  // index of a route
  std::uint64_t cost = 1;
  std::string cost_field;  // the response field that gives the cost; empty if it is fixed
  bool dry_run = false;
  Scope scope = Scope::local;
};

struct ClientList {
  std::vector<http::AddressRange> ips;
  std::vector<std::string> callers;
};

struct RetryRule {
  std::uint32_t attempts = 3;  // the first included
  Duration backoff = std::chrono::milliseconds(25);
  limit::StatusSet statuses = limit::StatusSet().set(502).set(503);
  std::vector<std::string> methods{"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"};
  double budget = 0.2;
};

struct FallbackRule {
  std::optional<std::size_t> upstream;  // index; if absent, the fixed answer below
  unsigned status = 200;
  std::string body;
  std::vector<NamedValue> headers;
};

struct DrillRule {
  Duration delay{};
  std::optional<unsigned> status;
  double share = 1;
};

struct RouteRule {
  std::string name;
  Match match;
  bool exempt = false;
  std::size_t upstream = 0;  // index
  overload::Priority priority = overload::Priority::normal;
  std::optional<Duration> timeout;
  std::uint64_t max_body = std::uint64_t{1} << 30;
  bool mark_entry = false;
  std::optional<ClientList> allow;
  std::optional<ClientList> deny;
  std::vector<LimitRule> limits;
  std::optional<limit::BreakerSettings> breaker;
  std::optional<RetryRule> retry;
  std::optional<FallbackRule> fallback;
  bool degraded = false;
  std::optional<DrillRule> drill;
  std::vector<NamedValue> refusal_headers;  // the top-level ones, overlaid with the route's own
};

struct Origin {
  enum class Scheme : std::uint8_t { http, https, h2c };
  std::string host;  // a name or an address without brackets; empty for a Unix socket
  std::uint16_t port = 80;
  std::string socket_path;
  std::string authority;  // `Host` for a request that does not keep its own
  Scheme scheme = Scheme::http;

  bool operator==(const Origin&) const = default;
};

struct UpstreamRule {
  static constexpr Duration usual_timeout = std::chrono::seconds(60);

  std::string name;
  Origin origin;
  bool preserve_host = true;
  Duration connect_timeout = std::chrono::seconds(2);
  std::optional<Duration> timeout;  // absent: the usual one, but gRPC calls may be quiet streams
  std::string ca;                   // for https; empty for the system's authorities
  overload::GateSettings gate;
  std::optional<limit::BreakerSettings> breaker;
};

struct Rules {
  std::vector<UpstreamRule> upstreams;  // never empty
  std::vector<RouteRule> routes;        // the last one is "default" and matches everything
  std::vector<LimitRule> limits;        // over all routes together
  std::vector<http::AddressRange> trusted_proxies;
  KeySource caller;
  overload::SystemSettings system;
  std::size_t max_keys = 1'000'000;
  std::optional<HashSecret> cluster_secret;  // equal on all replicas; absent without a cluster
};

}  // namespace spillway::routing
