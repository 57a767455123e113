// `spillway demo`: a small service and its traffic, with the real proxy between them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <deque>

#include "commands.hpp"
#include "demo_folder.hpp"
#include "demo_traffic.hpp"
#include "instance.hpp"

namespace spillway::app {
namespace {

constexpr std::string_view demo_rules = R"(upstreams:
  shop: {url: "http://127.0.0.1:PORT"}
  bank: {url: "http://127.0.0.1:PORT", breaker: {error_ratio: 0.5, window: 2s, open_for: 2s}}
  reports: {url: "http://127.0.0.1:PORT"}  # no numbers: Spillway finds its capacity
routes:
  - {name: hello, match: {path: /hello}, limits: [{name: hello, rate: 3/min}]}
  - {name: search, match: {path: /search}, limits: [{rate: 50/s}]}
  - {name: launch, match: {path: /launch}, limits: [{rate: 100/s, warm_up: 10s}]}
  - {name: export, match: {path: /export}, limits: [{rate: 20/s, algorithm: leaky_bucket}]}
  - name: item
    match: {path: "/items/{id}"}
    limits:
      - {name: hot-items, rate: 20/s, per: "param:id"}
      - {name: trial, rate: 25/s, dry_run: true}  # counts what it would refuse
  - {name: pay, match: {path: /pay}, upstream: bank}
  - {name: report, match: {path: /report}, upstream: reports}
)";

constexpr std::string_view demo_settings = R"(admin: {token: "${SPILLWAY_DEMO_TOKEN}"}
log: {level: error}
shutdown: {delay: 0s}
)";

// Trouble comes for six seconds in every fifteen.
bool is_troubled(Instant start) {
  const auto second = std::chrono::floor<std::chrono::seconds>(io::now() - start).count() % 15;
  return second >= 3 && second < 9;
}

class DemoService {
 public:
  explicit DemoService(Instant start) : start_(start) {}

  transport::Reply operator()(const http::Head& request, std::string_view /*body*/) {
    if (request.target == "/pay" && is_troubled(start_)) {
      return {.status = 500, .body = "The bank is down.\n"};
    }
    transport::Reply reply{.body = "Hello from behind Spillway.\n"};
    if (request.target == "/report") {
      Instant& worker = *std::ranges::min_element(report_workers_free_at_);
      reply.not_before = worker = std::max(worker, io::now()) + std::chrono::milliseconds(40);
    }
    return reply;
  }

 private:
  Instant start_;
  std::array<Instant, 8> report_workers_free_at_{};
};

struct Scene {
  std::string path;
  std::string_view rule;
  double calm_rate;
  double troubled_rate;
};

std::vector<Scene> demo_scenes() {
  return {{"/search", "50/s", 120, 120},
          {"/launch", "warms up to 100/s", 150, 150},
          {"/export", "paced at 20/s", 30, 30},
          {"/items/42", "20/s for each item", 15, 60},
          {"/items/7", "20/s for each item", 12, 12},
          {"/pay", "breaker; fails at times", 40, 40},
          {"/report", "adaptive; can do 200/s", 100, 600}};
}

// A browser does not send what follows the #.
std::string dashboard_link(const Instance& instance, std::string_view token) {
  return fmt::format("http://{}/#token={}", instance.admin_address().to_string(), token);
}

void print_introduction(const Instance& instance, std::string_view rules, std::string_view token) {
  fmt::print(
      "Spillway is running with these rules:\n\n{0}\n"
      "Watch it, edit its rules and try its switches in the dashboard:\n\n"
      "  {3}\n\n"
      "Try, in another terminal:\n\n"
      "  curl -i http://{1}/hello    # the fourth in a minute gets 429\n"
      "  curl -i http://{1}/pay      # 503 while the breaker is open\n"
      "  curl -s http://{2}/metrics | grep ^spillway_requests\n\n"
      "Ctrl-C stops it.\n",
      rules, instance.address().to_string(), instance.admin_address().to_string(),
      dashboard_link(instance, token));
  std::fflush(stdout);
}

void print_row(const Scene& scene, const DemoTraffic::Tally& tally) {
  unsigned admitted = 0;
  unsigned refused = 0;
  std::string notes;
  for (const auto& [answer, count] : tally) {
    (answer == "ok" || answer == "failed" ? admitted : refused) += count;
    if (answer != "ok") notes += fmt::format("  {} {}", count, answer);
  }
  fmt::print("{:11}{:25}{:8}{:9}{}\n", scene.path, scene.rule, admitted, refused, notes);
}

}  // namespace

void run_demo(std::optional<unsigned> seconds) {
  io::Loop loop;
  const Instant start = io::now();
  const config::ListenAddress any_port{*http::Address::parse("127.0.0.1"), 0};
  const int service_descriptor = io::listen_on(io::Endpoint::ip(any_port.address, any_port.port));
  const std::string rules =
      boost::replace_all_copy(std::string(demo_rules), "PORT",
                              std::to_string(io::local_endpoint(service_descriptor).port()));
  const transport::ReplyServer service(service_descriptor, DemoService(start));

  const std::string token = fmt::format("{:02x}", fmt::join(routing::random_hash_secret(), ""));
  ::setenv("SPILLWAY_DEMO_TOKEN", token.c_str(), 1);
  const DemoFolder folder;
  RulesFile file(folder.write("rules.yaml", rules + std::string(demo_settings)));
  LoadedRules loaded = file.load();
  Instance instance(std::move(loaded), {any_port, any_port}, std::move(file));
  print_introduction(instance, rules, token);

  transport::Pool pool({"127.0.0.1", instance.address().port});
  const std::vector<Scene> scenes = demo_scenes();
  std::deque<DemoTraffic> traffic;
  for (const Scene& scene : scenes) {
    traffic.emplace_back(pool, scene.path, [&] {
      return is_troubled(start) ? scene.troubled_rate : scene.calm_rate;
    });
  }
  unsigned second = 0;
  io::Callback reporter([&] {
    fmt::print("\n{:36}{:>8}{:>9}\n", fmt::format("second {}", ++second), "admitted", "refused");
    for (std::size_t i = 0; i < scenes.size(); ++i) print_row(scenes[i], traffic[i].take_tally());
    // The introduction soon scrolls away.
    fmt::print("dashboard: {}\n", dashboard_link(instance, token));
    const bool has_reader = std::fflush(stdout) == 0;
    if (!has_reader || second >= seconds.value_or(UINT_MAX)) {
      instance.drain();
    } else {
      reporter.wake_at(start + std::chrono::seconds(second + 1));
    }
  });
  reporter.wake_at(start + std::chrono::seconds(1));
  loop.run();
}

}  // namespace spillway::app
