#include "spillway/config/restate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "quantities.hpp"
#include "selectors.hpp"
#include "spillway/config/load.hpp"
#include "wording.hpp"
#include "words.hpp"

namespace spillway::config {
namespace {

std::string restate_process(const Settings& settings) {
  const routing::Rules& rules = settings.rules;
  std::string text = fmt::format("Listens on {}, with metrics and health on {}.\n",
                                 settings.listen.to_string(), settings.admin_listen.to_string());
  if (!settings.admin_token.empty()) text += "  Serves the dashboard and the API there too.\n";
  text += fmt::format("  Workers: {}.\n", settings.workers ? std::to_string(*settings.workers)
                                                           : "as many as the CPU quota allows");
  text += fmt::format(
      "  Knows callers by {}, and trusts X-Forwarded-For from {}.\n", key_source_text(rules.caller),
      rules.trusted_proxies.empty() ? "nobody" : ranges_words(rules.trusted_proxies));
  if (const auto& tls = settings.tls) {
    text += fmt::format("  Serves TLS with {} and {}{}.\n", tls->cert, tls->key,
                        tls->client_ca.empty() ? "" : ", to clients signed by " + tls->client_ca);
  }
  text += fmt::format("  Logs from level {} as {}, {} an access log.\n",
                      name_of(settings.log.level), word_for(settings.log.format, log_format_words),
                      settings.log.access ? "with" : "without");
  text +=
      fmt::format("  After SIGTERM it serves on for {}, then drains for up to {}.\n",
                  duration_text(settings.shutdown_delay), duration_text(settings.shutdown_grace));
  const Bounds& bounds = settings.bounds;
  text += fmt::format("  Holds at most {} connections of {} streams, {} of buffers and {} keys.\n",
                      bounds.connections, bounds.streams, size_text(bounds.memory), rules.max_keys);
  text += fmt::format(
      "  A head may take {} and {}, a body must come at {}/s, and silence may last {}, or {} in a "
      "stream.\n",
      size_text(bounds.header_size), duration_text(bounds.header_timeout),
      size_text(static_cast<std::uint64_t>(std::ceil(bounds.min_body_rate))),
      duration_text(bounds.idle_timeout), duration_text(bounds.stream_idle_timeout));
  return text;
}

std::string restate_cluster(const ClusterSettings& cluster) {
  const RedisAddress& redis = cluster.redis;
  return fmt::format(
      "  Belongs to cluster {}, through database {} of Redis at {}{}, {} a password.\n"
      "  A request waits up to {} for Redis. Without it, this replica keeps to its share of each "
      "cluster limit: 1/{} until it has counted the others.\n",
      cluster.name, redis.database, redis.to_string(),
      redis.user.empty() ? "" : " as " + redis.user, redis.password.empty() ? "without" : "with",
      duration_text(cluster.timeout), cluster.replicas);
}

std::string restate_system(const overload::SystemSettings& system) {
  std::vector<std::string> signs;
  if (system.cpu) {
    signs.push_back(fmt::format("the CPU of cgroup {} stays above {:g}% of its quota",
                                system.cgroup, *system.cpu * 100));
  }
  if (system.load) signs.push_back(fmt::format("the load average stays above {:g}", *system.load));
  if (system.latency) signs.push_back("latency stays above " + duration_text(*system.latency));
  if (signs.empty()) return {};
  return fmt::format("  Sheds requests, lowest priority first, when {}.\n", listed(signs, "or"));
}

std::string restate_upstream(const routing::UpstreamRule& upstream) {
  const overload::GateSettings& gate = upstream.gate;
  std::string text =
      fmt::format("\nUpstream {}: {}\n", upstream.name, origin_words(upstream.origin));
  text +=
      fmt::format("  Gets {} as Host, {} to connect and {} to answer.\n",
                  upstream.preserve_host ? "the client's own" : upstream.origin.authority,
                  duration_text(upstream.connect_timeout),
                  duration_text(upstream.timeout.value_or(routing::UpstreamRule::usual_timeout)));
  if (upstream.origin.scheme == routing::Origin::Scheme::https) {
    text += fmt::format("  Its certificate must be signed by {}.\n",
                        upstream.ca.empty() ? "an authority that the system trusts" : upstream.ca);
  }
  text += gate.concurrency ? fmt::format("  Takes at most {} at once. ", *gate.concurrency)
                           : "  Takes as many at once as it is found to bear (adaptive). ";
  text += gate.queue_size == 0 || gate.max_wait == Duration::zero()
              ? "Others are refused without waiting.\n"
              : fmt::format("Up to {} more wait for up to {}.\n", gate.queue_size,
                            duration_text(gate.max_wait));
  if (upstream.breaker) text += fmt::format("  {}\n", breaker_words(*upstream.breaker));
  return text;
}

std::string restate_limits(const std::vector<routing::LimitRule>& limits, const Wording& wording) {
  std::string text;
  for (const routing::LimitRule& limit : limits) {
    text += fmt::format("  {}\n", wording.of_limit(limit));
    for (const routing::Override& entry : limit.overrides) {
      text += fmt::format("    {}\n", wording.of_override(limit, entry));
    }
  }
  return text;
}

struct WordedMatch {
  std::string text;
  bool takes_the_rest = false;
};

WordedMatch word_match(const Wording& wording, const routing::Rules& rules,
                       const routing::RouteRule& route) {
  const std::string text = wording.of_match(route.match);
  if (text != wording.of_match({})) return {route.exempt ? text + ", spelled exactly so" : text};
  return {route.name == rules.routes.front().name ? text : "all other requests", true};
}

}  // namespace

std::string restate(const Settings& settings) {
  const routing::Rules& rules = settings.rules;
  const Wording wording(settings);
  std::string text = restate_process(settings) + restate_system(rules.system);
  if (settings.cluster) text += restate_cluster(*settings.cluster);
  if (const auto& listen = settings.envoy.listen) {
    text += fmt::format("  Answers Envoy's rate-limit calls on {}, {} TLS.\n", listen->to_string(),
                        settings.envoy.tls ? "with" : "without");
  }
  for (const routing::UpstreamRule& upstream : rules.upstreams) text += restate_upstream(upstream);
  if (!rules.limits.empty()) {
    text += "\nOver all routes together:\n" + restate_limits(rules.limits, wording);
  }
  for (const routing::RouteRule& route : rules.routes) {
    const WordedMatch match = word_match(wording, rules, route);
    text += fmt::format("\nRoute {}: {}\n", route.name, match.text);
    for (const std::string& line : wording.of_treatment(route)) text += fmt::format("  {}\n", line);
    text += restate_limits(route.limits, wording);
    // No request is left for the default route.
    if (match.takes_the_rest) break;
  }
  if (const auto loop = find_forwarding_loop(settings.rules, settings.listen))
    text += fmt::format("\nWarning: {}.\n", *loop);
  return text;
}

std::string restate(const Settings& settings, const routing::LimitRule& limit) {
  return Wording(settings).of_limit(limit);
}

std::string restate_match(const Settings& settings, const routing::RouteRule& route) {
  return word_match(Wording(settings), settings.rules, route).text;
}

std::vector<std::string> restate_treatment(const Settings& settings,
                                           const routing::RouteRule& route) {
  return Wording(settings).of_treatment(route);
}

}  // namespace spillway::config
