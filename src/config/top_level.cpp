#include "top_level.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster.hpp"
#include "http_terms.hpp"
#include "limits.hpp"
#include "network.hpp"
#include "quantities.hpp"
#include "rules.hpp"
#include "selectors.hpp"
#include "shapes.hpp"
#include "words.hpp"

namespace spillway::config {
namespace {

std::optional<unsigned> read_workers(const YamlNode& value) {
  const std::string text = lower_case(read_text(value));
  if (text == "auto") return std::nullopt;
  if (text.find_first_of("-0123456789") != 0) reject(value, "is neither auto nor a number");
  return whole(1, 1024)(value);
}

routing::KeySource read_caller(const YamlNode& value) {
  routing::KeySource source = read_key_source(value);
  if (source.kind == routing::KeySource::Kind::caller) {
    reject(value, "says nothing; name a source like ip or header:X-Api-Key");
  }
  return source;
}

// Its messages never quote it.
std::string read_admin_token(const YamlNode& value) {
  if (value.kind == YamlNode::Kind::nothing) return {};
  std::string token = without_outer_spaces(read_verbatim(value));
  if (std::ranges::any_of(token, [](unsigned char c) { return c < ' ' || c > '~'; })) {
    fail(value, "it travels in a header, so it may hold only printable ASCII characters");
  }
  return token;
}

LogSettings read_log(const YamlNode& map) {
  LogSettings log;
  read_keys(
      map, {{"level", into(log.level, one_of<LogSettings::Level>(log_level_words, "a level"))},
            {"format", into(log.format, one_of<LogSettings::Format>(log_format_words, "a format"))},
            {"access", into(log.access, read_switch)}});
  return log;
}

TlsSettings read_tls(const YamlNode& map) {
  TlsSettings tls;
  read_keys(map, {{"cert", into(tls.cert, read_text)},
                  {"key", into(tls.key, read_text)},
                  {"client_ca", into(tls.client_ca, read_text)}});
  require_key(map, "cert", "tls.crt");
  require_key(map, "key", "tls.key");
  return tls;
}

EnvoySettings read_envoy(const YamlNode& map) {
  EnvoySettings envoy;
  read_keys(map, {{"listen", into(envoy.listen, read_listen_address)},
                  {"tls", into(envoy.tls, read_tls)}});
  require_key(map, "listen", "0.0.0.0:8081");
  return envoy;
}

void read_bounds(const YamlNode& map, Settings& settings) {
  Bounds& bounds = settings.bounds;
  const auto size = [](std::uint64_t least, std::uint64_t most) {
    return [=](const YamlNode& value) { return read_size(value, least, most); };
  };
  read_keys(map, {{"connections", into(bounds.connections, whole(1, 10'000'000))},
                  {"streams", into(bounds.streams, whole(1, 100'000))},
                  {"header_size", into(bounds.header_size, size(1U << 10, 1U << 20))},
                  {"header_timeout", into(bounds.header_timeout, read_span)},
                  {"idle_timeout", into(bounds.idle_timeout, read_span)},
                  {"stream_idle_timeout", into(bounds.stream_idle_timeout, read_span)},
                  {"min_body_rate", into(bounds.min_body_rate, read_least_byte_rate)},
                  {"memory", into(bounds.memory, size(1U << 20, std::uint64_t{1} << 40))},
                  {"keys", into(settings.rules.max_keys, whole(1, 1'000'000'000))}});
}

overload::SystemSettings read_system(const YamlNode& map) {
  overload::SystemSettings system;
  const auto read_load = [](const YamlNode& value) { return read_number(value, 0.01, 100'000); };
  read_keys(map, {{"cpu", into(system.cpu, read_ratio)},
                  {"cgroup", into(system.cgroup, read_text)},
                  {"load", into(system.load, read_load)},
                  {"latency", into(system.latency, read_span)}});
  if (system.cpu) {
    require_key(map, "cgroup", "the folder of the service's cgroup, whose CPU is to be watched");
  } else {
    forbid(map, {"cgroup"}, "has no effect without cpu; add one, like cpu: 0.8");
  }
  return system;
}

void check_settings(const YamlNode& root, const Settings& settings) {
  if (overlap(settings.listen, settings.admin_listen)) {
    fail(*root.find(root.find("listen") ? "listen" : "admin"),
         fmt::format("the proxy and the admin listener both have port {}; move one of them",
                     settings.listen.port));
  }
  if (const auto& envoy = settings.envoy.listen;
      envoy && (overlap(*envoy, settings.listen) || overlap(*envoy, settings.admin_listen))) {
    fail(*root.find("envoy"),
         fmt::format("another listener has port {} too; move one of them", envoy->port));
  }
  const routing::KeySource& caller = settings.rules.caller;
  const auto names_it = [&](const auto& route) { return names_param(route.match, caller.name); };
  if (caller.kind == routing::KeySource::Kind::param &&
      std::ranges::none_of(settings.rules.routes, names_it)) {
    reject(*root.find("caller"), "names no parameter of any route's path");
  }
}

}  // namespace

Settings default_settings() {
  const http::Address any = *http::Address::parse("0.0.0.0");
  return {.listen = {any, 8080}, .admin_listen = {any, 9901}};
}

Settings read_settings(YamlNode root) {
  // As in Compose files, these are places to define anchors.
  std::erase_if(root.entries, [](const auto& entry) { return entry.key->text.starts_with("x-"); });

  Settings settings = default_settings();
  routing::Rules& rules = settings.rules;
  Scope scope{rules};
  std::vector<routing::NamedValue> refusal_headers;
  const auto read_admin = [&](const YamlNode& map) {
    read_keys(map, {{"listen", into(settings.admin_listen, read_listen_address)},
                    {"token", into(settings.admin_token, read_admin_token)}});
  };
  const auto read_shutdown = [&](const YamlNode& map) {
    read_keys(map, {{"delay", into(settings.shutdown_delay, read_wait)},
                    {"grace", into(settings.shutdown_grace, read_wait)}});
  };
  const auto read_trusted_proxies = [&](const YamlNode& list) {
    if (list.kind == YamlNode::Kind::nothing) fail(list, "list their ranges, or write [] for none");
    for (const YamlNode* item : items_of(list))
      rules.trusted_proxies.push_back(read_address_range(*item));
    scope.states_trusted_proxies = true;
  };
  const auto read_all_routes = [&](const YamlNode& list) {
    require_key(root, "upstreams", "{app: {url: http://127.0.0.1:3000}}");
    read_routes(list, refusal_headers, rules, scope);
  };
  read_keys(
      root,
      {
          {"listen", into(settings.listen, read_listen_address)},
          {"tls", into(settings.tls, read_tls)},
          {"admin", read_admin},
          {"workers", into(settings.workers, read_workers)},
          {"trusted_proxies", read_trusted_proxies},
          {"caller", into(rules.caller, read_caller)},
          {"log", into(settings.log, read_log)},
          {"shutdown", read_shutdown},
          {"bounds", [&](const YamlNode& map) { read_bounds(map, settings); }},
          {"cluster", [&](const YamlNode& map) { read_cluster(map, settings); }},
          {"envoy", into(settings.envoy, read_envoy)},
          {"system", into(rules.system, read_system)},
          {"refusal_headers",
           [&](const YamlNode& map) { refusal_headers = read_refusal_fields(map, {}); }},
          {"upstreams", [&](const YamlNode& map) { read_upstreams(map, rules, scope); }},
          {.name = "routes", .read = read_all_routes, .is_always_read = true},
          {"limits",
           [&](const YamlNode& list) { rules.limits = read_limits(list, scope, std::nullopt); }},
      });
  check_settings(root, settings);
  return settings;
}

}  // namespace spillway::config
