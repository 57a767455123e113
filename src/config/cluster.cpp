#include "cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <charconv>

#include "network.hpp"
#include "quantities.hpp"
#include "shapes.hpp"
#include "spillway/http/text.hpp"
#include "spillway/routing/router.hpp"

namespace spillway::config {
namespace {

constexpr unsigned last_database = 65535;

YamlNode unquotable(YamlNode value) {
  value.written = "***";
  return value;
}

// Without the line end that a secret read from a file often has. Empty, it is as good as absent.
std::string read_optional_secret(const YamlNode& value) {
  if (value.kind == YamlNode::Kind::nothing) return {};
  return without_outer_spaces(read_verbatim(value));
}

unsigned database_in(const YamlNode& value, std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  if (path.empty()) return 0;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(path.begin(), path.end(), number);
  if (error != std::errc() || end != path.end() || number > last_database) {
    fail(value,
         "after the port the URL may have only a database number, like redis://redis:6379/2");
  }
  return number;
}

RedisAddress read_redis(const YamlNode& given) {
  const YamlNode value = unquotable(given);
  const std::string text = read_text(value);
  if (http::starts_with_ignoring_case(text, "unix:")) {
    if (text.find_first_of("?@") != std::string::npos) {
      fail(value, "end it at the socket's path, and use the keys user, password and database");
    }
    return {.socket_path = read_origin(value).socket_path};
  }
  const auto url = boost::urls::parse_uri(text);
  const std::string scheme = url ? lower_case(std::string(url->scheme())) : "";
  if ((scheme != "redis" && scheme != "rediss") || url->encoded_host().empty() ||
      url->has_query() || url->has_fragment() || (url->has_port() && url->port_number() == 0)) {
    fail(value,
         "expected a URL like redis://redis:6379, rediss://user:password@host:6380/0 or "
         "unix:/run/redis.sock; give a password with special characters under the key password");
  }
  RedisAddress redis{.host = lower_case(std::string(url->encoded_host_address())),
                     .uses_tls = scheme == "rediss",
                     .user = url->user(),
                     .password = url->password(),
                     .database = database_in(value, url->path())};
  if (url->has_port()) redis.port = url->port_number();
  // As redis-cli reads it.
  if (!url->has_password()) redis.password = std::exchange(redis.user, {});
  return redis;
}

std::string read_cluster_name(const YamlNode& value) {
  std::string name = read_text(value);
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  if (name.size() > 100 || !std::ranges::all_of(name, fits)) {
    reject(value, "cannot stand in Redis's keys; use up to 100 letters, digits, dots, - and _");
  }
  return name;
}

Duration read_cluster_timeout(const YamlNode& value) {
  const Duration timeout = read_span(value);
  if (timeout < std::chrono::milliseconds(1) || timeout > std::chrono::seconds(10)) {
    reject(value, "is not between 1ms and 10s");
  }
  return timeout;
}

}  // namespace

std::string RedisAddress::to_string() const {
  if (host.empty()) return "unix:" + socket_path;
  const std::string name = host.find(':') == std::string::npos ? host : '[' + host + ']';
  return fmt::format("{}://{}:{}", uses_tls ? "rediss" : "redis", name, port);
}

void read_cluster(const YamlNode& map, Settings& settings) {
  ClusterSettings& cluster = settings.cluster.emplace();
  RedisAddress& redis = cluster.redis;
  std::string secret;
  const auto read_password = [&](const YamlNode& value) {
    const std::string password = read_optional_secret(value);
    if (password.empty()) return;
    if (!redis.password.empty()) fail(value, "the URL has a password too; keep one of the two");
    redis.password = password;
  };
  for (const YamlNode::Entry& entry : map.entries) {
    // The usual message would quote the key, with the value that has run into it.
    if (entry.key->text.find(':') != std::string::npos)
      fail(*entry.key, "put a space after the colon");
  }
  read_keys(unquotable(map), {{"redis", into(redis, read_redis)},
                              {"user", into(redis.user, read_text)},
                              {"password", read_password},
                              {"database", into(redis.database, whole(0, last_database))},
                              {"ca", into(cluster.ca, read_text)},
                              {"name", into(cluster.name, read_cluster_name)},
                              {"secret", into(secret, read_optional_secret)},
                              {"replicas", into(cluster.replicas, whole(1, 100'000))},
                              {"timeout", into(cluster.timeout, read_cluster_timeout)},
                              {"address", into(cluster.address, read_text)}});
  require_key(map, "redis", "redis://redis:6379");
  require_key(map, "name", "a name that all replicas of this service share");
  if (!redis.uses_tls) forbid(map, {"ca"}, "goes only with rediss://");
  settings.rules.cluster_secret = routing::hash_secret_from(cluster.name + '\n' + secret);
}

}  // namespace spillway::config
