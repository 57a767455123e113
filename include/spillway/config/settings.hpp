// Everything that a rules file says, with defaults filled in. Immutable once loaded.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "spillway/http/address.hpp"
#include "spillway/routing/rules.hpp"

namespace spillway::config {

struct ListenAddress {
  http::Address address;
  std::uint16_t port = 0;

  std::string to_string() const;
  bool operator==(const ListenAddress&) const = default;
};

struct LogSettings {
  enum class Level : std::uint8_t { debug, info, warn, error };
  enum class Format : std::uint8_t { text, json };
  Level level = Level::info;
  Format format = Format::text;
  bool access = false;
};

inline constexpr std::array<std::string_view, 4> log_level_words{"debug", "info", "warn", "error"};

constexpr std::string_view name_of(LogSettings::Level level) {
  return log_level_words[static_cast<std::size_t>(level)];
}

// Paths of PEM files.
struct TlsSettings {
  std::string cert;
  std::string key;
  std::string client_ca;  // empty: clients show no certificate
};

struct Bounds {
  std::size_t connections = 10'000;
  std::uint32_t streams = 256;  // on one HTTP/2 connection
  std::size_t header_size = std::size_t{64} << 10;
  Duration header_timeout = std::chrono::seconds(10);
  Duration idle_timeout = std::chrono::seconds(75);
  Duration stream_idle_timeout = std::chrono::hours(1);
  double min_body_rate = 1024;  // bytes a second; 0 for none
  std::size_t memory = std::size_t{128} << 20;
};

struct RedisAddress {
  std::string host;  // empty for a Unix socket
  std::uint16_t port = 6379;
  std::string socket_path;
  bool uses_tls = false;
  std::string user;
  std::string password;
  unsigned database = 0;

  // Without the user and the password.
  std::string to_string() const;
  bool operator==(const RedisAddress&) const = default;
};

struct ClusterSettings {
  RedisAddress redis;
  std::string ca;  // for TLS; empty for the system's authorities
  std::string name;
  std::uint32_t replicas = 1;                        // a guess, until Redis knows
  Duration timeout = std::chrono::milliseconds(30);  // the longest that a request waits for Redis
  std::string address;                               // for heartbeats; empty for the listener's

  bool operator==(const ClusterSettings&) const = default;
};

// Envoy's rate-limit service.
struct EnvoySettings {
  std::optional<ListenAddress> listen;  // absent: off
  std::optional<TlsSettings> tls;
};

struct Settings {
  ListenAddress listen;
  ListenAddress admin_listen;
  std::string admin_token;  // empty: the dashboard and the API are off
  std::optional<TlsSettings> tls;
  std::optional<unsigned> workers;  // absent: from the CPU quota
  LogSettings log;
  Duration shutdown_delay = std::chrono::seconds(5);
  Duration shutdown_grace = std::chrono::seconds(20);
  Bounds bounds;
  std::optional<ClusterSettings> cluster;
  EnvoySettings envoy;
  routing::Rules rules;
  std::string version;  // a short digest of the file; empty without one
  // Each text that the environment went into, and how the file wrote it, which is safe to show.
  std::map<std::string, std::string> unexpanded;
};

}  // namespace spillway::config
