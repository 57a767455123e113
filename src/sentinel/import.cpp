#include "spillway/sentinel/import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kinds.hpp"
#include "spelling.hpp"
#include "spillway/config/load.hpp"
#include "spillway/http/text.hpp"

namespace spillway::sentinel {
namespace {

// A file does not say what kind its rules are, so their fields must.
void add_rule(Rule& rule, Draft& draft) {
  const Port port = rule.has("threshold") && !rule.has("count") ? Port::go : Port::java;
  if (rule.has("triggerCount")) {
    add_system_rule(rule, Port::go, draft);
  } else if (rule.has_any({"highestSystemLoad", "highestCpuUsage", "qps", "avgRt", "maxThread"})) {
    add_system_rule(rule, Port::java, draft);
  } else if (rule.has_any({"retryTimeoutMs", "maxAllowedRtMs"})) {
    add_breaker_rule(rule, Port::go, draft);
  } else if (rule.has_any({"timeWindow", "slowRatioThreshold", "minRequestAmount", "statIntervalMs",
                           "passCount"})) {
    add_breaker_rule(rule, port, draft);
  } else if (rule.has_any({"paramIdx", "paramIndex", "paramKey", "durationInSec", "burstCount",
                           "paramFlowItemList", "specificItems"})) {
    add_hot_parameter_rule(rule, port, draft);
  } else if (rule.has_any({"resourceMode", "intervalSec", "interval", "paramItem", "burst",
                           "maxQueueingTimeoutMs"})) {
    add_gateway_rule(rule, draft);
  } else if (port == Port::go && rule.has("metricType") && rule.number("metricType", 0) == 0 &&
             !rule.has("controlBehavior")) {
    add_isolation_rule(rule, draft);
  } else if (rule.has_any({"tokenCalculateStrategy", "relationStrategy"})) {
    add_flow_rule(rule, Port::go, draft);
  } else if (rule.has_any({"count", "threshold", "grade", "controlBehavior"})) {
    add_flow_rule(rule, port, draft);
  } else if (rule.has("limitApp")) {
    add_authority_rule(rule, draft);
  } else {
    throw Error(rule.place() + ": is no Sentinel rule: it has no count, threshold or limitApp");
  }
}

// The loader has the last word on what is valid, so a file that it would refuse is never printed.
void require_valid(const std::string& yaml) {
  try {
    config::parse_rules(yaml, "");
  } catch (const config::Misplaced& error) {
    std::string_view rest = yaml;
    std::string_view line;
    for (int number = 0; number < error.line; ++number) line = http::take_item(rest, '\n');
    throw Error(fmt::format("The rules cannot be imported: {}\n  in: {}", error.cause,
                            line.substr(0, 300)));
  }
}

}  // namespace

DraftRoute& route_of(Rule& rule, Draft& draft) {
  const std::string resource = rule.text("resource");
  if (resource.empty()) rule.reject("resource", "is missing");
  if (resource.size() > 2048) rule.reject("resource", "is longer than 2048 bytes");
  if (rule.flag("regex")) {
    draft.define(resource, {.regex = "^(?:" + resource + ")$"});
    draft.remark_once(
        Remark::differs,
        "Sentinel counts each resource that a regex rule matches by itself. Here they "
        "count together, unless a limit has `per: path`.");
  }
  return draft.route_for(resource, rule);
}

double span_in(Rule& rule, std::string_view name, double usual, double unit_ms) {
  const double number = rule.number(name, usual);
  const double milliseconds = (number == 0 ? usual : number) * unit_ms;
  if (milliseconds < 0 || milliseconds > 366 * 86'400e3) rule.reject(name, "is out of range");
  return milliseconds;
}

Import import_rules(const std::vector<RuleFile>& files, const Options& options) {
  if (!options.upstream.empty()) config::settings_for_upstream(options.upstream);
  for (const std::string& mapping : options.params) {
    if (mapping.find('=') != std::string::npos) continue;
    throw Error(fmt::format("--param {}: write [RESOURCE:]INDEX=SOURCE, like 0=query:id",
                            one_line(mapping)));
  }
  Draft draft(options);
  std::vector<Rule> rules;
  for (const RuleFile& file : files) {
    std::vector<Rule> found = read_rules(file);
    if (found.empty()) draft.remark(Remark::left_out, file.name, nullptr, "It holds no rules.");
    std::ranges::move(found, std::back_inserter(rules));
  }
  for (Rule& rule : rules) {
    if (rule.has("apiName")) add_api_definition(rule, draft);
  }
  for (Rule& rule : rules) {
    if (!rule.has("apiName")) add_rule(rule, draft);
    if (const std::vector<std::string> unread = rule.unread(); !unread.empty()) {
      draft.remark(Remark::left_out, rule.place(), nullptr,
                   fmt::format("These fields have no counterpart: {}.", fmt::join(unread, ", ")));
    }
  }
  Import imported = draft.finish();
  require_valid(imported.yaml);
  return imported;
}

}  // namespace spillway::sentinel
