// Hot-parameter rules. They count by a method's argument, whose place in a request only the user
// knows.
#include <fmt/format.h>

#include <algorithm>

#include "limit_rule.hpp"
#include "spelling.hpp"
#include "spillway/routing/path.hpp"

namespace spillway::sentinel {
namespace {

std::optional<std::string> given_source(const Options& options, const std::string& name) {
  for (const std::string& mapping : options.params) {
    if (mapping.starts_with(name + "=")) return mapping.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::string guessed_source(const routing::Match& match, const std::string& parameter) {
  const routing::PathPattern pattern(match.path.value_or(match.prefix.value_or("/")),
                                     routing::PathPattern::Extent::whole);
  std::size_t position = 0;
  for (const auto& [name, is_param] : pattern.segments()) {
    if (is_param && (std::to_string(position++) == parameter || name == parameter)) {
      return "param:" + name;
    }
  }
  const bool is_name =
      std::ranges::all_of(parameter, [](unsigned char c) { return std::isalpha(c); });
  std::string plain = parameter;
  std::erase_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; });
  return (is_name ? "query:" : "query:arg") + plain;
}

std::string source_of(Rule& rule, Port port, LimitRule& limit, const Options& options) {
  const double index = rule.number(port == Port::java ? "paramIdx" : "paramIndex", 0);
  const std::string parameter = rule.text("paramKey", decimal(index));
  const std::string full_name = rule.text("resource") + ":" + parameter;
  if (auto source = given_source(options, full_name)) return *source;
  if (auto source = given_source(options, parameter)) return *source;
  std::string guess = guessed_source(limit.route.match, parameter);
  limit.remark(
      Remark::to_do,
      fmt::format("Argument {} has no HTTP meaning, so {} stands in for it. Correct `per`, "
                  "or import with --param '{}=query:NAME'.",
                  parameter, guess, full_name));
  return guess;
}

}  // namespace

void add_hot_parameter_rule(Rule& rule, Port port, Draft& draft) {
  const bool is_java = port == Port::java;
  const std::string_view count_name = is_java ? "count" : "threshold";
  LimitRule limit(rule, draft);
  limit.count = rule.number(count_name);
  limit.period_ms = span_in(rule, "durationInSec", 1, 1000);
  limit.extra_burst = rule.number("burstCount", 0);
  limit.max_wait_ms = rule.number("maxQueueingTimeMs", 0);
  const bool queues = rule.choice("controlBehavior", 0, is_java ? 3 : 1) == (is_java ? 2 : 1);
  const int metric = is_java ? rule.choice("grade", 1, 1) : rule.choice("metricType", 0, 1);
  limit.law = queues ? LimitRule::Law::queue : LimitRule::Law::bucket;
  if (metric == 0) limit.law = LimitRule::Law::concurrency;
  limit.per = {source_of(rule, port, limit, draft.options)};
  for (Rule& item : rule.parts(is_java ? "paramFlowItemList" : "specificItems")) {
    limit.overrides.emplace_back(item.text(is_java ? "object" : "valStr"), item.number(count_name));
  }
  if (rule.text("limitApp", "default") != "default") {
    limit.remark(Remark::differs, "This limit holds for all callers: its limitApp is not used.");
  }
  rule.pass_over({"paramsMaxCapacity"});
  limit.read_cluster_mode();
  draft.remark_once(Remark::differs,
                    "Sentinel lets a call pass that lacks its hot parameter. Here a request that "
                    "lacks the key of `per` counts under its address.");
  limit.add();
}

}  // namespace spillway::sentinel
