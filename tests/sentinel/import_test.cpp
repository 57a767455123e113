#include "spillway/sentinel/import.hpp"

#include <gmock/gmock.h>

#include <random>

namespace spillway::sentinel {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// It throws unless the loader accepts the result.
std::string imported(const std::string& json, Options options = {}) {
  options.upstream = "http://app";
  return import_rules({{"rules.json", json}}, options).yaml;
}

std::string reported(const std::string& json) {
  std::string text;
  for (const std::string& line : import_rules({{"rules.json", json}}, {}).report)
    text += line + '\n';
  return text;
}

std::string refusal(const std::string& json, const Options& options = {}) {
  try {
    return imported(json, options);
  } catch (const Error& error) {
    return std::string("refused: ") + error.what();
  }
}

using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_each(const Cases& cases, const std::function<std::string(const std::string&)>& result) {
  for (const auto& [fields, expected] : cases) {
    EXPECT_THAT(result(R"([{"resource":"/a",)" + fields + "}]"), HasSubstr(expected)) << fields;
  }
}

TEST(Import, TurnsEachKindOfRuleIntoItsCounterpart) {
  expect_each(
      {{R"("count":20)", "{rate: 20/s}"},
       {R"("count":20,"grade":0,"controlBehavior":2)", "{concurrency: 20}"},
       {R"("count":20,"controlBehavior":1)", "{rate: 20/s, warm_up: 10s}"},
       {R"("count":0.5,"controlBehavior":3,"warmUpPeriodSec":60)",
        "{rate: 0.5/s, algorithm: leaky_bucket, max_wait: 500ms, warm_up: 1min}"},
       {R"("threshold":20,"controlBehavior":1,"statIntervalInMs":10000)",
        "{rate: 20/10s, algorithm: leaky_bucket, max_wait: 0ms}"},
       {R"("threshold":9,"tokenCalculateStrategy":1,"warmUpColdFactor":4)", "10s, cold_factor: 4}"},
       {R"("threshold":9,"metricType":0)", "{concurrency: 9}"},
       {R"("count":5,"limitApp":"web")", R"({rate: 5/s, when: {callers: ["web"]}})"},
       {R"("count":5,"strategy":1,"refResource":"/b")", R"({rate: 5/s, yield_to: "/b"})"},
       {R"("count":5,"strategy":2,"refResource":"/b")", "mark_entry: true"},
       {R"("count":0)", "degraded: true"},
       {R"("count":0,"limitApp":"bot")", R"(deny: {callers: ["bot"]})"},
       {R"("limitApp":"a, b")", R"(allow: {callers: ["a", "b"]})"},
       {R"("limitApp":"a","strategy":1)", R"(deny: {callers: ["a"]})"},
       {R"("count":200,"timeWindow":10)",
        "slow_ratio: 1\n      slow_after: 200ms\n      min_requests: 5"},
       {R"("count":0.5,"grade":1,"timeWindow":10)", "error_ratio: 0.5001\n"},
       {R"("count":3,"grade":2,"timeWindow":10)", "error_count: 4\n"},
       {R"("threshold":3,"strategy":2,"retryTimeoutMs":30)", "error_count: 3\n"},
       {R"("qps":20,"maxThread":-1,"avgRt":10)", "{latency: 10ms}"},
       {R"("metricType":3,"triggerCount":7)", "- {rate: 7/s}"},
       {R"("count":5,"paramIdx":1,"durationInSec":60,"burstCount":2,)"
        R"("paramFlowItemList":[{"object":42,"count":50}])",
        R"({rate: 5/min, algorithm: token_bucket, burst: 7, per: "query:arg1", overrides: {"42": 50/min}})"},
       {R"("threshold":5,"metricType":1,"paramKey":"id","specificItems":[{"valStr":"x","threshold":1}])",
        R"(per: "query:id", overrides: {"x": 1/s})"},
       {R"("count":5,"interval":2,"intervalUnit":2,"paramItem":{"parseStrategy":0})",
        R"({rate: 5/2h, algorithm: token_bucket, per: "ip"})"},
       {R"("count":5,"paramItem":{"parseStrategy":2,"fieldName":"App","pattern":"ios"})",
        R"(when: {headers: {"App": "ios"}})"},
       {R"("count":5,"paramItem":{"parseStrategy":4,"fieldName":"s","pattern":"x"})",
        R"(per: "cookie:s", overrides: {"x": 5/s})"}},
      [](const std::string& json) { return imported(json); });
}

TEST(Import, ReportsWhatDoesNotCarryOver) {
  expect_each({{R"("count":5,"colour":"red")", "no counterpart: colour"},
               {R"("count":-1)", "LEFT OUT (rules.json, rule 1)"},
               {R"("count":5,"paramIdx":0)", "--param '/a:0=query:NAME'"},
               {R"("count":5,"grade":0,"strategy":1,"refResource":"/b")", "not to its threads"},
               {R"("threshold":5,"tokenCalculateStrategy":2)", "memory"},
               {R"("highestCpuUsage":0.8)", "--cgroup"},
               {R"("limitApp":"a")", "Here it gets 403"},
               {R"("count":5,"clusterMode":true)", "--replicas"},
               {R"("count":5,"paramItem":{"parseStrategy":1,"pattern":"a.*","matchStrategy":2})",
                "cannot choose by a pattern"},
               {R"("count":1,"grade":2,"timeWindow":1},{"resource":"/A/","count":9,"timeWindow":7)",
                "This one had open_for 7s"}},
              reported);
}

TEST(Import, SharesALimitInClusterMode) {
  const std::string rule = R"({"resource":"/a","count":5,"clusterMode":true,"clusterConfig":)";
  EXPECT_THAT(imported(rule + R"({"thresholdType":1}})"), HasSubstr("{rate: 5/s, scope: cluster}"));
  EXPECT_THAT(imported(rule + "{}}", {.redis = "redis://r", .replicas = 3}),
              AllOf(HasSubstr("{rate: 15/s, scope: cluster}"), HasSubstr("redis://r")));
}

TEST(Import, GivesOtherCallersEachALimitThatSkipsTheNamedOnes) {
  EXPECT_THAT(imported(R"([{"resource":"/a","count":1,"limitApp":"other"},
                           {"resource":"/a","count":9,"limitApp":"vip"}])",
                       {.caller = "header:App"}),
              AllOf(HasSubstr(R"({rate: 1/s, per: "caller", when: {not_callers: ["vip"]}})"),
                    HasSubstr(R"(caller: "header:App")")));
}

TEST(Import, ReadsResourcesAsRequests) {
  for (const auto& [resource, match] :
       Cases{{"get:/a/{id:[0-9]+}", R"({path: "/a/{id}", methods: [GET]})"},
             {"/a/:id/*", R"({path: "/a/{id}/{any1}"})"},
             {"/api/**", R"({prefix: "/api"})"},
             {"/img/*.png", R"({regex: "^/img/[^/]*\\.png$"})"},
             {"POST:http://pay:80/x", R"({path: "/x", host: ["pay"], methods: [POST]})"},
             {"a.B:c(int)", R"({path: "/a_B_c_int_"})"},
             {"mapped", R"({path: "/m"})"}}) {
    EXPECT_THAT(
        imported(R"({"count":1,"resource":")" + resource + "\"}", {.resources = {"mapped=/m"}}),
        HasSubstr("match: " + match));
  }
  EXPECT_THAT(imported(R"([{"resource":"shop","count":1,"resourceMode":1}, {"apiName":"shop",
      "predicateItems":[{"pattern":"/a"},{"pattern":"/b/**","matchStrategy":1}]}])"),
              HasSubstr(R"x({regex: "^(?:/a|/b(/.*)?)$"})x"));
}

TEST(Import, PutsNarrowRoutesFirstAndSaysThatOnlyOneApplies) {
  const std::string json = R"([{"resource":"/**","count":1},{"resource":"/a/{id}","count":1},
                               {"resource":"GET:/a/1","count":1}])";
  const std::string yaml = imported(json);
  EXPECT_LT(yaml.find("name: \"GET:/a/1"), yaml.find("name: \"/a/{id}"));
  EXPECT_THAT(reported(json), HasSubstr("Route /a/{id} lies within route /**"));
}

TEST(Import, ReadsADashboardsExportLikeTheCleanFile) {
  EXPECT_EQ(
      imported("\xEF\xBB\xBF{\"data\":[ // saved\r\n"
               R"({"id":1,"app":"x","gmtCreate":"2024-01-01","rule":{"Resource":" /a ",)"
               R"("count":"20.0","limit_app":null,"clusterMode":"False","clusterConfig":{},}}]})"),
      imported(R"([{"resource":"/a","count":20}])"));
}

TEST(Import, NamesThePlaceAndCauseOfBadInput) {
  EXPECT_THAT(refusal("[\n{\"a\" 1}]"), HasSubstr("refused: rules.json:2:"));
  EXPECT_THAT(refusal("```json\n[]\n```"), HasSubstr("syntax error at \"```json\""));
  EXPECT_THAT(refusal("[{"), HasSubstr("at its end"));
  EXPECT_THAT(refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal("[{}]"), HasSubstr("rule 1: is no Sentinel rule"));
  EXPECT_THAT(refusal(R"([{"count":1}])"), HasSubstr("resource is missing"));
  EXPECT_THAT(refusal(R"([{"resource":"/a","count":"1,000"}])"),
              HasSubstr("\"1,000\" is no number"));
  EXPECT_THAT(refusal(R"([{"resource":"/a","count":1,"grade":7}])"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refusal(R"([{"resource":"/a","count":1,"paramIdx":0}])", {.params = {"0=body"}}),
              AllOf(HasSubstr("refused"), HasSubstr("rules.json, rule 1")));
}

TEST(Import, MakesAValidFileOfAnyNames) {
  const std::vector<std::string> pieces{"/",   "a",  "A",    "default", "${HOME}", "\\n", "\\\"",
                                        "#",   ": ", "*",    "**",      "{id}",    "{",   "é",
                                        "%2F", "..", "GET:", " ",       ",",       "\\\\"};
  std::minstd_rand random(1);
  const auto text = [&] {
    std::string made = random() % 2 == 0 ? "/" : "x";
    for (auto left = random() % 4; left > 0; --left) made += pieces[random() % pieces.size()];
    return '"' + made + '"';
  };
  // No request could name a caller that has a line break, so such a rule is refused.
  const auto caller = [&] {
    const std::string name = text();
    return name.find("\\n") == std::string::npos ? name : "null";
  };
  for (int round = 0; round < 300; ++round) {
    std::string json = "[";
    for (int rule = 0; rule < 4; ++rule) {
      json += "{\"resource\":" + text() + ",\"refResource\":" + text() +
              ",\"limitApp\":" + caller() + R"(,"count":1,"strategy":)" +
              std::to_string(random() % 3) + "},";
    }
    ASSERT_THAT(refusal(json + "]"), Not(HasSubstr("refused: "))) << json;
  }
}

}  // namespace
}  // namespace spillway::sentinel
