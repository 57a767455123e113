#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "fixture.hpp"
#include "spillway/config/restate.hpp"

namespace spillway::config {
namespace {

// Text in which § marks where the fault is to be reported, and words that the message must hold.
struct Mistake {
  std::string_view text;
  std::string_view words;
};

void expect_faults(const std::string& before, std::initializer_list<Mistake> mistakes,
                   const std::string& after = "") {
  constexpr std::string_view marker = "§";
  for (const Mistake& mistake : mistakes) {
    std::string text = before;
    text.append(mistake.text).append(after);
    const std::size_t at = text.find(marker);
    text.erase(at, marker.size());
    const std::string_view lead = std::string_view(text).substr(0, at);
    const std::string place = "r.yaml:" + std::to_string(std::ranges::count(lead, '\n') + 1) + ":" +
                              std::to_string(at - lead.rfind('\n')) + ": ";
    const std::string error = error_in(text);
    EXPECT_TRUE(error.starts_with(place) && error.find(mistake.words) != std::string::npos)
        << mistake.text << "\nwanted " << place << mistake.words << "\ngot " << error;
  }
}

TEST(Errors, NameWhatIsWrongWithTheDocument) {
  expect_faults("", {{"§", "empty"},
                     {"§# nothing\n", "empty"},
                     {"§- a", "not a list"},
                     {"§workers: 1", "upstreams is missing"},
                     {"§,", "stray comma"},
                     {"§```yaml\nworkers: 1", "code fence"}});
  expect_faults(one_upstream,
                {
                    {"---\n§workers: 1", "second YAML document"},
                    {"workers: 1\n§workers: 2", "also on line 2"},
                    {"§wokrers: 1", "did you mean \"workers\"?"},
                    {"§Listen: ':80'", "did you mean \"listen\"?"},
                    {"log: {§colour: true}", "expected one of: level, format, access"},
                    {"log: {§level:info}", "space after the colon"},
                    {"§workers:\nlisten: ':80'", "value is missing"},
                    {"log:\n\tlevel§: info", "not tabs"},
                    {"log:\n  level: info\n§\u00a0\u00a0format: json", "no-break space"},
                    {"routes:\n- §name: \"a\n  priority: low\n", "never closed"},
                    {"§caller: 'ip\r\n\r\n  ", "never closed"},
                    {"x-a: &a [§*a]", "its own anchor"},
                    {"log: {<<: §5}", "alias of a map"},
                    {"caller: §!env ip", "tag"},
                    {"log: {level: $§{LEVEL}}", "quote any value"},
                    {"workers: §${SPILLWAY_TEST_UNSET}", "SPILLWAY_TEST_UNSET is not set"},
                    {"workers: §${A", "not closed"},
                    {"workers: §${A:?}", "${NAME:-default}"},
                });
}

TEST(Errors, NameWhatIsWrongAtTheTopLevel) {
  expect_faults(one_upstream, {
                                  {"tls: §{cert: a}", "key"},
                                  {"cluster: §{name: a}", "redis is missing"},
                                  {"admin: {token: §caf\u00e9}", "only printable ASCII"},
                                  {"listen: §0.0.0.0:65536", "port up to 65535"},
                                  {"listen: §'::1:80'", "address and a port"},
                                  {"listen: §127.0.0.1:9901", "both have port 9901"},
                                  {"workers: §0", "from 1 to 1024"},
                                  {"workers: §1.5", "whole number"},
                                  {"workers: §many", "neither auto nor"},
                                  {"§trusted_proxies:", "[] for none"},
                                  {"trusted_proxies: [§10.0.0.0/33]", "not an address or a range"},
                                  {"caller: §header", "header:NAME"},
                                  {"caller: §caller", "name a source"},
                                  {"caller: §param:id", "no parameter"},
                                  {"shutdown: {delay: §5}", "no unit"},
                                  {"shutdown: {delay: §-5s}", "negative"},
                                  {"shutdown: {delay: §1e30s}", "366 days"},
                                  {"bounds: {idle_timeout: §0s}", "at least 1ms"},
                                  {"bounds: {memory: §128M}", "unknown unit"},
                                  {"bounds: {memory: §128}", "from 1MiB to 1TiB"},
                                  {"bounds: {keys: §'10,000'}", "ambiguous"},
                                  {"bounds: {keys: §10.000}", "ambiguous"},
                                  {"system: §{cpu: 0.8}", "cgroup is missing"},
                                  {"system: {§cgroup: /a}", "without cpu"},
                                  {"system: {load: §nan}", "not understood"},
                                  {"refusal_headers: {§Content-Length: 1}", "set by Spillway"},
                                  {"refusal_headers: {§retry-after: 1}", "decided by Spillway"},
                                  {"refusal_headers: {§A B: 1}", "header name"},
                                  {"refusal_headers: {A: 1, §a: 2}", "repeated"},
                                  {R"(refusal_headers: {A: §"1\r\nB: 2"})", "line break"},
                              });
}

TEST(Errors, NameWhatIsWrongWithAnUpstream) {
  expect_faults("upstreams: {app: ",
                {
                    {"§{timeout: 1s}", "url is missing"},
                    {"§'http://a'", "a name with keys under it"},
                    {"{url: §'localhost:3000'}", "not a URL like"},
                    {"{url: §'grpc://a'}", "h2c:// (as for gRPC)"},
                    {"{url: 'h2c://a', §ca: ca.crt}", "without an https:// URL"},
                    {"{url: §'ftp://a'}", "unknown scheme"},
                    {"{url: §'http://a/api'}", "has a path"},
                    {"{url: §'http://me:pw@a'}", "password"},
                    {"{url: §'http://a:70000'}", "port from 1"},
                    {"{url: §'unix:app.sock'}", "absolute path"},
                    {"{concurrency: §auto}", "neither adaptive nor"},
                    {"{breaker: §{window: 1s}}", "never open"},
                    {"{breaker: {error_ratio: §50}}", "0.5 or 50%"},
                    {"{breaker: {error_count: 1, §slow_after: 1s}}", "without slow_ratio"},
                    {"{breaker: {failure_statuses: [§6xx]}}", "from 100 to 599"},
                    {"{url: 'http://a'}, §App: {}", "already taken"},
                },
                "}");
}

TEST(Errors, NameWhatIsWrongWithARoute) {
  expect_faults(one_upstream + "routes: [{name: a, ",
                {
                    {"upstream: §ap", "did you mean \"app\"?"},
                    {"priority: §high", "critical, normal, low"},
                    {"exempt: §maybe", "true or false"},
                    {"exempt: true, §limits: [{rate: 1/s}]", "exempt route"},
                    {"§match: ", "value is missing"},
                    {"match: {path: §api}", "start with /"},
                    {"match: {path: §/api/*}", "use prefix"},
                    {"match: {path: §'/a?b=1'}", "query"},
                    {"match: {path: §'/a/:id'}", "/items/{id}"},
                    {"match: {path: §'/{id}.json'}", "whole segment"},
                    {"match: {path: §'/{id}/{id}'}", "twice"},
                    {"match: {path: §/a/../b}", "dot segment"},
                    {"match: {path: /a, §prefix: /a}", "keep one"},
                    {"match: {regex: §'(a'}", "missing )"},
                    {"match: {host: §'a.com:80'}", "no scheme or port"},
                    {"match: {methods: §[]}", "empty"},
                    {"match: {methods: §GET POST}", "[GET, POST]"},
                    {"match: {headers: {§Host: a}}", "use host"},
                    {"match: {headers: {A: §\u201cb\u201d}}", "typographic"},
                    {"deny: {ips: §[192.0.2.1]}", "trusted_proxies"},
                    {"deny: {callers: §192.0.2.1}", "trusted_proxies"},
                    {"allow: {callers: [§billing]}", "set caller"},
                    {"allow: §[192.0.2.1]", "{ips: [...]}"},
                    {"retry: {attempts: §0}", "from 1"},
                    {"fallback: {upstream: §app}", "own upstream"},
                    {"fallback: {status: 204, §body: a}", "this status"},
                    {"fallback: {body: §{items: []}}", "quote it"},
                    {"fallback: {headers: {§Transfer-Encoding: chunked}}", "set by Spillway"},
                    {"drill: §{share: 0.1}", "injects nothing"},
                    {"limits: [{rate: 1/s, yield_to: §a}]", "own route"},
                    {"match: {path: /a}}, {name: §A", "already taken"},
                    {"match: {path: /a}}, {name: §'\xe9'", "UTF-8"},
                    {"match: {path: /a}}, §{match: {path: /b}", "name is missing"},
                    {"match: {path: /a}}, {name: §default, match: {path: /b}", "has no match"},
                },
                "}]");
}

TEST(Errors, NameARouteThatIsHiddenAndTheOneThatHidesIt) {
  constexpr std::string_view words = R"(route "b" is hidden by route "a" on line 3)";
  expect_faults(
      one_upstream + "routes:\n- {name: a, ",
      {
          {"}\n- §{name: b, match: {path: /a}}", words},
          {"match: {prefix: /}}\n- §{name: b, match: {regex: a}}", words},
          {"match: {prefix: /api}}\n- §{name: b, match: {path: /API/x/, methods: PUT}}", words},
          {"match: {path: '/a/{id}'}}\n- §{name: b, match: {path: /a/new}, exempt: true}", words},
          {"match: {methods: GET, host: '*.a.com'}}\n- §{name: b, match: {methods: HEAD, host: "
           "b.a.com}}",
           words},
          {"match: {host: [x.com, '*.com']}}\n- §{name: b, match: {host: ['*.b.A.com', x.com]}}",
           words},
          {"match: {host: a.com.}}\n- §{name: b, match: {host: a.com}}", words},
          {"match: {host: '::1'}}\n- §{name: b, match: {host: '[::1]'}}", words},
          {"match: {host: '*.com'}}\n- {name: c, match: {path: /a}}\n- §{name: b, match: {host: "
           "a.com, path: /a}}",
           words},
          {"match: {path: /a}}\n- §{name: b, match: {host: a.com, path: /a}}", words},
          {"match: {regex: a, headers: {A: b}}}\n- §{name: b, match: {regex: a, headers: {a: b, C: "
           "d}}}",
           words},
          {"match: {prefix: /a}, exempt: true}\n- §{name: b, match: {path: /a/b}, exempt: true}",
           words},
      });
}

TEST(Errors, NameWhatIsWrongWithALimit) {
  expect_faults(one_upstream + "limits: [",
                {
                    {"{rate: §100}", "has no unit of time; write a rate like 100/s"},
                    {"{rate: §100/fortnight}", "unknown unit"},
                    {"{rate: §0/s}", "nothing through"},
                    {"{rate: §1/1h30}", "has no unit"},
                    {"{rate: §1/h30min}", "is not understood"},
                    {"{rate: §1/0s}", "period from 1ms"},
                    {"{rate: §1e20/s}", "is above"},
                    {"{rate: §0.001/day}", "366 days"},
                    {"§{name: a}", "needs rate, bandwidth or concurrency"},
                    {"{rate: 1/s, concurrency: §1}", "only one of"},
                    {"{rate: 1/s, algorithm: §token-bucket}", "did you mean \"token_bucket\"?"},
                    {"{rate: 1/s, §burst: 2}", "algorithm: token_bucket"},
                    {"{rate: 1/s, §cold_factor: 2}", "without warm_up"},
                    {"{concurrency: 1, §warm_up: 2s}", "only with rate"},
                    {"{rate: 1/s, scope: §cluster}", "there is no cluster"},
                    {"{rate: 1/s, per: §ip}", "trusted_proxies"},
                    {"{rate: 1/s, per: §[host, caller]}", "trusted_proxies"},
                    {"{rate: 1/s, per: §'param:id'}", "no parameter"},
                    {"{rate: 1/s, per: [§header: A]}", "no space after the colon"},
                    {"{rate: 1/s, per: [host, §HOST]}", "twice"},
                    {"{rate: 1/s, overrides: §{a: 2/s}}", "add per"},
                    {"{rate: 1/s, per: host, overrides: {a: 2/s, §A: 3/s}}", "another spelling"},
                    {"{rate: 1/s, per: host, overrides: {§'sha256:12': 2/s}}", "64 hex digits"},
                    {"{rate: 1/s, per: [host, path], overrides: {§a: 2/s}}", "commas"},
                    {"{rate: 1/s, cost: §2}", "whole window"},
                    {"{rate: 1/s, cost: §'header:A'}", "response_header:NAME"},
                    {"{rate: 1/s, when: §{}}", "no condition"},
                    {"{rate: 1/s, yield_to: §nowhere}", "not a route"},
                    {"{rate: 1/s, yield_to: default, §per: host}", "with yield_to"},
                    {"{rate: 1/s, name: §'a\"b'}", "RateLimit"},
                    {"{rate: 1/s, name: a}, §{rate: 2/s, name: a}", "its own name"},
                },
                "]");
}

TEST(Errors, RefuseAFileThatIsPastABound) {
  std::string bomb = "x-0: &0 [a, a, a, a]\n";
  for (int i = 1; i < 25; ++i) {
    const std::string last = "*" + std::to_string(i - 1) + " , ";
    bomb.append("x-")
        .append(std::to_string(i))
        .append(": &")
        .append(std::to_string(i))
        .append(" [");
    bomb.append(last).append(last).append(last).append("]\n");
  }
  EXPECT_NE(error_in(bomb).find("aliases are written out"), std::string::npos);
  EXPECT_NE(error_in(std::string(10'000, '[')).find("nested more than 32"), std::string::npos);
  EXPECT_NE(error_in(std::string(1 << 20, '[')).find("opening brackets"), std::string::npos);
  EXPECT_EQ(error_in(std::string(5 << 20, '#')), "r.yaml:1:1: the file is larger than 4MiB");
}

TEST(Errors, NameTheFileOrTheOptionWhereThereIsNoLine) {
  EXPECT_EQ(error_from([] { read_rules_file("no-such.yaml"); }),
            "no-such.yaml: cannot read it: No such file or directory");
  EXPECT_EQ(error_from([] { read_rules_file("."); }), ".: cannot read it: Is a directory");
  EXPECT_TRUE(error_from([] { settings_for_upstream("app"); }).starts_with("--upstream: \"app\""));
  EXPECT_TRUE(
      error_from([] { parse_listen_option("--listen", "x"); }).starts_with("--listen: \"x\""));
}

TEST(Errors, NeverShowAValueFromTheEnvironment) {
  setenv("SPILLWAY_TEST_SECRET", "(hunter2", 1);
  for (const char* text :
       {"workers: ${SPILLWAY_TEST_SECRET}", "${SPILLWAY_TEST_SECRET}: 1",
        "routes: {name: a, match: {regex: '${SPILLWAY_TEST_SECRET}'}}",
        "limits: {rate: 1/s, per: host, overrides: {'${SPILLWAY_TEST_SECRET}': 1}}"}) {
    const std::string error = error_in(one_upstream + text);
    EXPECT_EQ(error.find("hunter2"), std::string::npos) << error;
    EXPECT_NE(error.find("${SPILLWAY_TEST_SECRET}"), std::string::npos) << error;
  }
}

TEST(Errors, AreAllThatADamagedFileCanCauseAndFitOnOneLine) {
  std::mt19937 random(1);
  const std::string signs = std::string(" \n\t:-,[]{}&*!|>'\"%#$?/.09x\xff") + '\0';
  int refused = 0;
  for (const char* name : {"flash-sale.yaml", "api-plans.yaml", "outbound-guard.yaml"}) {
    const std::string clean = read_rules_file(std::string(SPILLWAY_SOURCE_DIR "/config/") + name);
    for (int round = 0; round < 1000; ++round) {
      std::string text = clean;
      for (int edit = 0; edit < 2; ++edit) {
        const std::size_t at = random() % text.size();
        const std::size_t cut = random() % 3;
        text.replace(at, cut, 1, signs[random() % signs.size()]);
      }
      const std::string error =
          error_from([&] { explain(parse_rules(text, "r.yaml"), {"GET", "/api"}); });
      ASSERT_EQ(error.find('\n'), std::string::npos) << error;
      refused += error.starts_with("r.yaml:") ? 1 : 0;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace spillway::config
