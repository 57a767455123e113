#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "fixture.hpp"
#include "spillway/config/restate.hpp"

namespace spillway::config {
namespace {

using namespace std::chrono_literals;

TEST(Load, FillsInTheDefaults) {
  const Settings settings = load("");
  EXPECT_EQ(settings.listen.to_string(), "0.0.0.0:8080");
  EXPECT_EQ(settings.admin_listen.to_string(), "0.0.0.0:9901");
  ASSERT_EQ(settings.rules.routes.size(), 1);
  EXPECT_EQ(settings.rules.routes[0].name, "default");
  EXPECT_FALSE(settings.rules.upstreams.at(0).gate.concurrency);
  EXPECT_EQ(restate(settings_for_upstream("http://127.0.0.1:3000")), restate(settings));
}

TEST(Load, PutsEachProcessKeyInItsPlace) {
  const Settings settings = load(R"(
listen: "[::]:81"
admin: {listen: "localhost:82"}
workers: 3
log: {level: warn, format: json, access: true}
shutdown: {delay: 0, grace: 1m30s}
bounds: {connections: 5, header_size: 8KiB, header_timeout: 1s, idle_timeout: 2s,
         stream_idle_timeout: 3s, min_body_rate: 6kB/min, memory: 1.5GiB, keys: 10_000}
system: {cpu: 75%, cgroup: /cg, load: 2.5, latency: 0.25s}
)");
  EXPECT_EQ(settings.listen.to_string(), "[::]:81");
  EXPECT_EQ(settings.admin_listen.to_string(), "127.0.0.1:82");
  EXPECT_EQ(settings.workers, 3);
  EXPECT_EQ(std::tuple(settings.log.level, settings.log.format, settings.log.access),
            std::tuple(LogSettings::Level::warn, LogSettings::Format::json, true));
  EXPECT_EQ(settings.shutdown_delay, 0s);
  EXPECT_EQ(settings.shutdown_grace, 90s);
  const Bounds& bounds = settings.bounds;
  EXPECT_EQ(
      std::tuple(bounds.connections, bounds.header_size, bounds.memory, settings.rules.max_keys),
      std::tuple(5U, 8192U, 3U << 29, 10'000U));
  EXPECT_EQ(std::tuple(bounds.header_timeout, bounds.idle_timeout, bounds.stream_idle_timeout),
            std::tuple(1s, 2s, 3s));
  EXPECT_EQ(bounds.min_body_rate, 100);
  const overload::SystemSettings& system = settings.rules.system;
  EXPECT_EQ(std::tuple(*system.cpu, system.cgroup, *system.load, *system.latency),
            std::tuple(0.75, "/cg", 2.5, 250ms));
}

TEST(Load, ReadsEachKindOfUrl) {
  const auto origin = [](const char* url) {
    return settings_for_upstream(url).rules.upstreams[0].origin;
  };
  EXPECT_EQ(origin("HTTP://My_App/"), (routing::Origin{"my_app", 80, "", "my_app"}));
  EXPECT_EQ(origin("http://[::1]:3000"), (routing::Origin{"::1", 3000, "", "[::1]:3000"}));
  EXPECT_EQ(origin("unix:/run/App.sock"), (routing::Origin{"", 80, "/run/App.sock", "localhost"}));
  EXPECT_EQ(origin("unix:///run/App.sock"), origin("unix:/run/App.sock"));
}

TEST(Load, StretchesThePeriodOfAFractionalRate) {
  const std::vector<std::pair<std::string, limit::Rate>> cases{
      {"100/s", {100, 1s}},      {"0.2/s", {1, 5s}},       {"2.5/s", {5, 2s}},
      {"0.07/s", {7, 100s}},     {"60 / Min", {60, 1min}}, {"100/10s", {100, 10s}},
      {"1000/day", {1000, 24h}}, {"5/0.5s", {5, 500ms}},   {"1e4/hour", {10'000, 1h}}};
  for (const auto& [text, rate] : cases)
    EXPECT_EQ(load_limit("rate: " + text).rate.rate, rate) << text;
  EXPECT_EQ(load_limit("bandwidth: 1.5 MiB/s").rate.rate, (limit::Rate{3U << 19, 1s}));
}

TEST(Load, TakesAnyDurationAsAPeriod) {
  EXPECT_EQ(load_limit("rate: 1/1h30min").rate.rate, (limit::Rate{1, 90min}));
  EXPECT_EQ(load_limit("bandwidth: 1KiB / 1min 30s").rate.rate, (limit::Rate{1024, 90s}));
}

TEST(Load, LetsOnlyALeakyBucketWaitByDefault) {
  EXPECT_EQ(load_limit("rate: 1/s").max_wait, 0s);
  EXPECT_EQ(load_limit("rate: 1/s, algorithm: leaky_bucket").max_wait, 500ms);
  EXPECT_EQ(load_limit("rate: 1/s, algorithm: leaky_bucket, max_wait: 0s").max_wait, 0s);
}

TEST(Load, KnowsALimitAcrossReloadsByWhatItCountsAndNotByHowMuch) {
  const auto identity = [](const std::string& keys) { return load_limit(keys).identity; };
  EXPECT_EQ(identity("name: a, rate: 1/s"),
            identity("name: a, rate: 9/min, algorithm: token_bucket"));
  EXPECT_EQ(identity("rate: 1/min, per: 'header:a', when: {methods: [PUT, GET]}, dry_run: true"),
            identity("rate: 9/60s, per: 'header:A', when: {methods: [get, put]}, max_wait: 1s"));
  std::set<std::string> identities;
  for (const char* keys :
       {"rate: 1/s", "rate: 1/min", "rate: 1/s, algorithm: fixed_window", "rate: 1/s, per: ip",
        "rate: 1/s, when: {path: /a}", "rate: 1/s, when: {prefix: /a}", "rate: 1/s, name: a",
        "concurrency: 1", "bandwidth: 1B/s", "rate: 1/s, algorithm: token_bucket"}) {
    EXPECT_TRUE(identities.insert(identity(keys)).second) << keys;
  }
}

TEST(Load, TellsLimitsThatAreAlikeApartByTheirOrderAmongThemselves) {
  const auto before = load("limits: [{rate: 1/s}, {rate: 2/s}]").rules.limits;
  const auto after =
      load("limits: [{rate: 1/h, name: new}, {rate: 3/s}, {rate: 4/s}]").rules.limits;
  EXPECT_NE(before[0].identity, before[1].identity);
  EXPECT_EQ(after[1].identity, before[0].identity);
  EXPECT_EQ(after[2].identity, before[1].identity);
  EXPECT_EQ(std::tuple(after[0].label, after[1].label), std::tuple("new", "2"));
}

TEST(Load, OverlaysTheRefusalHeadersWithARoutesOwn) {
  const auto routes = load(R"(routes: [{name: a, match: {path: /a}, refusal_headers: {vary: own}}]
refusal_headers: {Vary: top, X-B: b})")
                          .rules.routes;
  ASSERT_EQ(routes[0].refusal_headers.size(), 2);
  EXPECT_EQ(routes[0].refusal_headers[0].value, "b");
  EXPECT_EQ(routes[0].refusal_headers[1].value, "own");
  EXPECT_EQ(routes[1].refusal_headers.at(0).value, "top");
}

TEST(Load, LetsTheFileWriteTheDefaultRouteAndReferToLaterRoutes) {
  const auto routes = load(R"(routes:
- {name: a, match: {path: /a}, limits: {rate: 1/s, yield_to: default}}
- {name: default, priority: low})")
                          .rules.routes;
  ASSERT_EQ(routes.size(), 2);
  EXPECT_EQ(routes[0].limits.at(0).yield_to, 1);
  EXPECT_EQ(routes[1].priority, overload::Priority::low);
}

TEST(Load, DoesNotTakeANarrowerEarlierRouteForOneThatHides) {
  for (const char* earlier : {"match: {path: /a/b}", "match: {prefix: /a}, exempt: true",
                              "match: {regex: a}", "match: {prefix: /a, methods: HEAD}",
                              "match: {host: a.com}", "match: {prefix: /a, headers: {A: b}}"}) {
    EXPECT_EQ(load(std::string("routes: [{name: a, ") + earlier +
                   "}, {name: b, match: {prefix: /a, methods: GET, host: '*.a.com'}}]")
                  .rules.routes.size(),
              3);
  }
}

TEST(Load, NeedsNoTrustedProxiesWhereNoRuleGoesByAddress) {
  EXPECT_EQ(load("caller: header:X-Caller\nlimits: [{rate: 1/s, per: caller}]").rules.caller.name,
            "X-Caller");
  EXPECT_EQ(load("limits: [{rate: 1/s, per: 'header:x-api-key'}]").rules.limits[0].per[0].name,
            "X-Api-Key");
}

TEST(Load, AppliesTheEnvironmentInsideScalarsOnly) {
  setenv("SPILLWAY_TEST_TEXT", "x\"}, status: 500, ${HOME} #\n- a", 1);
  setenv("SPILLWAY_TEST_EMPTY", "", 1);
  const Settings settings =
      load(R"(workers: ${SPILLWAY_TEST_UNSET:-1}${SPILLWAY_TEST_EMPTY:-2}${SPILLWAY_TEST_EMPTY}
# ${SPILLWAY_TEST_UNSET}
routes: [{name: a, fallback: {body: "$5 $${A} ${SPILLWAY_TEST_TEXT}"}}])");
  EXPECT_EQ(settings.workers, 12);
  EXPECT_EQ(settings.rules.routes[0].fallback->status, 200);
  EXPECT_EQ(settings.rules.routes[0].fallback->body, "$5 ${A} x\"}, status: 500, ${HOME} #\n- a");
}

TEST(Load, ReadsAFileAsPeopleSaveAndTypeItLikeACleanOne) {
  const std::string clean = one_upstream + R"(# two routes
routes:
  - name: a
    match: {prefix: /a, methods: [POST], host: [a.com]}
    priority: low
    limits: [{rate: 100/s, algorithm: token_bucket, burst: 20, per: ["header:X-Key"], dry_run: true}]
  - name: b
    priority: low
    max_body: 1MiB
)";
  const auto with_line_ends = [&](const std::string& end) {
    std::string text;
    for (const char c : clean) text += c == '\n' ? end : std::string(1, c);
    return text;
  };
  std::string utf16 = "\xff\xfe";
  for (const char c : with_line_ends("\r\n")) utf16 += {c, '\0'};
  const std::string typed = R"(---
x-shared: &shared {priority: " LOW ", name: overridden}
x-target: &target {upstream: App}
routes:
  - <<: [*shared, *target]
    name : 'a'
    match: {prefix: " /a", methods: Post, host: A.Com}
    limits: {rate: 100 / S, algorithm: Token_Bucket, burst: "20", per: "Header: x-key", dry_run: Yes, scope: Local}
  - {name: b, <<: *shared, max_body: 1024 kib, limits: }
log:
)" + one_upstream + "---\n";
  for (const std::string& text : {"\xef\xbb\xbf" + clean, with_line_ends("\r\n"),
                                  with_line_ends("\r"), with_line_ends("  \n\n"), utf16, typed}) {
    EXPECT_EQ(restate(parse_rules(text, "r.yaml")), restate(parse_rules(clean, "r.yaml"))) << text;
  }
}

TEST(Load, KeepsABodyThatEndsTheFileAsItIs) {
  const auto body = [](const std::string& block) {
    return load("routes:\n- name: a\n  fallback:\n    body: " + block)
        .rules.routes[0]
        .fallback->body;
  };
  EXPECT_EQ(body("|\n      a\n       b\n"), "a\n b\n");
  EXPECT_EQ(body("|\r\n      a\r\n       b\r\n      "), "a\n b\n");
  EXPECT_EQ(body("|\n      a"), "a");
}

TEST(Load, NoticesAnUpstreamThatIsItsOwnListener) {
  for (const char* url : {"http://127.0.0.1:8080", "http://localhost:8080"}) {
    const Settings settings = settings_for_upstream(url);
    EXPECT_TRUE(find_forwarding_loop(settings.rules, settings.listen)) << url;
  }
  for (const char* url : {"http://127.0.0.1:8081", "http://app:8080", "http://[::1]:8080"}) {
    const Settings settings = settings_for_upstream(url);
    EXPECT_FALSE(find_forwarding_loop(settings.rules, settings.listen)) << url;
  }
}

TEST(Load, TakesALoneCarriageReturnAtTheEndForALineEnd) {
  const Settings settings = parse_rules("upstreams:\r  app: {url: 'http://a:81'}\r", "rules.yaml");
  EXPECT_EQ(settings.rules.upstreams.at(0).origin.port, 81);
}

}  // namespace
}  // namespace spillway::config
