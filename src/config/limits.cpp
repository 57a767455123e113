#include "limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "http_terms.hpp"
#include "identity.hpp"
#include "quantities.hpp"
#include "selectors.hpp"
#include "shapes.hpp"
#include "spillway/http/text.hpp"
#include "spillway/routing/written_key.hpp"
#include "words.hpp"

namespace spillway::config {
namespace {

using routing::LimitRule;

constexpr std::size_t max_limits = 256;
constexpr std::uint32_t max_concurrency = 1'000'000;
constexpr std::uint64_t max_permits = 1'000'000'000'000;

std::string read_limit_name(const YamlNode& value) {
  std::string name = read_text(value);
  const auto is_unfit = [](unsigned char c) { return c > '~' || c == '"' || c == '\\'; };
  if (name.size() > 64 || std::ranges::any_of(name, is_unfit)) {
    reject(value,
           "cannot stand in a RateLimit header; use up to 64 ASCII characters, without quotes or "
           "backslashes");
  }
  return name;
}

double read_cold_factor(const YamlNode& value) {
  const double factor = read_number(value, 1, 1000);
  if (factor == 1) reject(value, "would not slow a cold limit; use more, or remove warm_up");
  return factor;
}

class LimitReader {
 public:
  LimitReader(const YamlNode& map, const Scope& scope, std::optional<std::size_t> route)
      : map_(map), scope_(scope), route_(route) {}

  LimitRule read() {
    limit::RateSettings& rate = limit_.rate;
    read_keys(
        map_,
        {
            {"name", into(limit_.name, read_limit_name)},
            {"rate", amount(LimitRule::Kind::rate)},
            {"bandwidth", amount(LimitRule::Kind::bandwidth)},
            {"concurrency", amount(LimitRule::Kind::concurrency)},
            {"algorithm",
             into(rate.algorithm, one_of<limit::Algorithm>(algorithm_words, "an algorithm"))},
            {"burst", step(&LimitReader::read_burst)},
            {"warm_up", into(rate.warm_up, read_wait)},
            {"cold_factor", into(rate.cold_factor, read_cold_factor)},
            {"max_wait", into(limit_.max_wait, read_wait)},
            {"when", [&](const YamlNode& value) { limit_.when = read_condition(value, scope_); }},
            {"per", step(&LimitReader::read_per)},
            {"overrides", step(&LimitReader::read_overrides)},
            {"yield_to", step(&LimitReader::read_yield_to)},
            {"cost", step(&LimitReader::read_cost)},
            {"scope", step(&LimitReader::read_scope)},
            {"dry_run", into(limit_.dry_run, read_switch)},
        });
    check_combination();
    if (rate.algorithm == limit::Algorithm::leaky_bucket && map_.find("max_wait") == nullptr) {
      limit_.max_wait = std::chrono::milliseconds(500);
    }
    return std::move(limit_);
  }

 private:
  std::function<void(const YamlNode&)> step(void (LimitReader::*member)(const YamlNode&)) {
    return [this, member](const YamlNode& value) { (this->*member)(value); };
  }

  std::function<void(const YamlNode&)> amount(LimitRule::Kind kind) {
    return [this, kind](const YamlNode& value) {
      if (std::exchange(has_amount_, true)) {
        fail(value, "a limit has only one of rate, bandwidth and concurrency; make it two limits");
      }
      limit_.kind = kind;
      if (kind == LimitRule::Kind::bandwidth)
        limit_.rate.algorithm = limit::Algorithm::token_bucket;
      read_amount(value, limit_.rate.rate, limit_.concurrency);
    };
  }

  void read_amount(const YamlNode& value, limit::Rate& rate, std::uint32_t& concurrency) const {
    if (limit_.kind == LimitRule::Kind::concurrency) {
      concurrency = whole(1, max_concurrency)(value);
    } else {
      rate = limit_.kind == LimitRule::Kind::rate ? read_rate(value) : read_byte_rate(value);
    }
  }

  void read_burst(const YamlNode& value) {
    const auto read_in_unit = limit_.kind == LimitRule::Kind::bandwidth ? read_size : read_whole;
    limit_.rate.burst = read_in_unit(value, 1, max_permits);
  }

  bool has_param(std::string_view name) const {
    const auto names_it = [&](const auto& holder) { return names_param(holder.match, name); };
    if (limit_.when && names_it(*limit_.when)) return true;
    const auto& routes = scope_.rules.routes;
    return route_ ? names_it(routes[*route_]) : std::ranges::any_of(routes, names_it);
  }

  void read_per(const YamlNode& list) {
    if (items_of(list, 8).empty()) fail(list, "name a source like ip or caller, or remove the key");
    for (const YamlNode* item : items_of(list)) {
      const routing::KeySource source = read_key_source(*item);
      if (std::ranges::count(limit_.per, source) > 0) reject(*item, "is listed twice");
      if (source.kind == routing::KeySource::Kind::param && !has_param(source.name)) {
        reject(*item, "names no parameter of the path; it needs a path like \"/items/{NAME}\"");
      }
      limit_.per.push_back(source);
    }
    if (std::ranges::count(sources(), routing::KeySource{routing::KeySource::Kind::ip}) > 0) {
      require_trusted_proxies(list, scope_);
    }
  }

  std::vector<routing::KeySource> sources() const {
    return routing::resolve_caller(limit_.per, scope_.rules.caller);
  }

  void read_overrides(const YamlNode& map) {
    if (limit_.per.empty()) fail(map, "there are no keys to override; add per");
    const std::vector<routing::KeySource> per = sources();
    std::set<std::vector<std::string>> seen;
    for (const auto& [key, value] : entries_of(map)) {
      routing::Override& entry = limit_.overrides.emplace_back();
      entry.key = read_written_key(*key, per);
      if (!seen.insert(routing::written_values(entry.key, per).value_or(std::vector{entry.key}))
               .second) {
        reject(*key, "is another spelling of an earlier key; keep one of the two");
      }
      read_amount(*value, entry.rate, entry.concurrency);
    }
  }

  void read_yield_to(const YamlNode& value) {
    limit_.yield_to = read_word(value, scope_.route_names, "a route");
    if (limit_.yield_to == route_) reject(value, "is this limit's own route; name another");
    if (scope_.rules.routes[*limit_.yield_to].exempt) {
      reject(value, "is exempt, so its requests are not counted");
    }
  }

  void read_cost(const YamlNode& value) {
    const std::string text = read_text(value);
    std::string_view name = text;
    if (http::equals_ignoring_case(http::take_item(name, ':'), "response_header")) {
      limit_.cost_field = visible_field_name(value, http::trim(name));
      return;
    }
    if (text.find(':') != std::string::npos) {
      reject(value, "is neither a number nor response_header:NAME");
    }
    limit_.cost = read_whole(value, 1, max_permits);
    const bool is_window = limit_.rate.algorithm == limit::Algorithm::sliding_window ||
                           limit_.rate.algorithm == limit::Algorithm::fixed_window;
    const auto is_too_small = [&](const auto& holder) { return holder.rate.count < limit_.cost; };
    if (limit_.kind == LimitRule::Kind::rate && is_window &&
        (is_too_small(limit_.rate) || std::ranges::any_of(limit_.overrides, is_too_small))) {
      reject(value, "is more than a whole window admits; lower it, or use token_bucket");
    }
  }

  void read_scope(const YamlNode& value) {
    constexpr Words<2> scopes{"local", "cluster"};
    limit_.scope = one_of<LimitRule::Scope>(scopes, "a scope")(value);
    if (limit_.scope == LimitRule::Scope::local) return;
    if (!scope_.rules.cluster_secret) {
      fail(value,
           "there is no cluster; add one, like cluster: {redis: \"redis://redis:6379\", name: "
           "shop}");
    }
    forbid(map_, {"bandwidth", "yield_to"},
           "is counted by each replica alone; remove scope: cluster");
  }

  void check_combination() const {
    if (!has_amount_) fail(map_, "a limit needs rate, bandwidth or concurrency, like rate: 100/s");
    if (limit_.kind != LimitRule::Kind::rate) {
      forbid(map_, {"algorithm", "warm_up", "cold_factor", "yield_to", "cost"},
             "goes only with rate; remove it");
    }
    if (limit_.rate.algorithm != limit::Algorithm::token_bucket) {
      forbid(map_, {"burst"}, "goes only with algorithm: token_bucket");
    }
    if (map_.find("warm_up") == nullptr) {
      forbid(map_, {"cold_factor"}, "has no effect without warm_up; add one, like warm_up: 10s");
    }
    if (limit_.yield_to) {
      forbid(map_, {"per", "cost", "algorithm", "warm_up"},
             "makes no sense with yield_to, which counts the other route's requests");
    }
  }

  const YamlNode& map_;
  const Scope& scope_;
  std::optional<std::size_t> route_;
  LimitRule limit_;
  bool has_amount_ = false;
};

}  // namespace

std::vector<LimitRule> read_limits(const YamlNode& list, const Scope& scope,
                                   std::optional<std::size_t> route) {
  std::vector<LimitRule> limits;
  std::set<std::string> labels;
  std::map<std::string, int> alike;
  for (const YamlNode* item : items_of(list, max_limits)) {
    LimitRule& limit = limits.emplace_back(LimitReader(*item, scope, route).read());
    limit.label = limit.name.empty() ? std::to_string(limits.size()) : limit.name;
    if (!labels.insert(limit.label).second) {
      fail(*item, fmt::format("an earlier limit here also goes by {}; give each its own name",
                              quote(limit.label)));
    }
    const std::string identity = identity_of(limit, scope.rules);
    limit.identity = fmt::format("{}\n{}", identity, alike[identity]++);
  }
  return limits;
}

}  // namespace spillway::config
