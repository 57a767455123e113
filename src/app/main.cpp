#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "spillway/config/load.hpp"
#include "spillway/config/restate.hpp"
#include "spillway/telemetry/log.hpp"

namespace spillway::app {
namespace {

// The command line comes first, and a file before a lone upstream, which the file may refer to.
void take_rules_from_environment(RunOptions& options) {
  if (!options.config.empty() || !options.upstream.empty()) return;
  options.upstream_source = "SPILLWAY_UPSTREAM";
  if (const char* file = std::getenv("SPILLWAY_CONFIG")) options.config = file;
  if (const char* url = std::getenv("SPILLWAY_UPSTREAM")) options.upstream = url;
  if (options.config.empty() && options.upstream.empty()) {
    throw CLI::RequiredError("--config, --upstream, SPILLWAY_CONFIG or SPILLWAY_UPSTREAM");
  }
}

void add_run(CLI::App& cli) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& run = *cli.add_subcommand("run", "Run the proxy");
  CLI::Option_group& source =
      *run.add_option_group("Rules", "Or set SPILLWAY_CONFIG or SPILLWAY_UPSTREAM");
  source.add_option("-c,--config", options->config, "The rules file")->type_name("FILE");
  source.add_option("--upstream", options->upstream, "The service, protected with no rules file")
      ->type_name("URL");
  source.require_option(0, 1);
  run.add_option("--listen", options->listen, "Where clients connect (0.0.0.0:8080)")
      ->envname("SPILLWAY_LISTEN")
      ->type_name("ADDR");
  run.add_option("--admin-listen", options->admin_listen, "Metrics and health (0.0.0.0:9901)")
      ->envname("SPILLWAY_ADMIN_LISTEN")
      ->type_name("ADDR");
  run.callback([options] {
    take_rules_from_environment(*options);
    run_proxy(*options);
  });
}

void add_health(CLI::App& cli) {
  const auto address = std::make_shared<std::string>("127.0.0.1:9901");
  CLI::App& health = *cli.add_subcommand("health", "Exit with 0 if the local proxy is ready");
  health.add_option("--admin-listen", *address, "The proxy's admin address")
      ->envname("SPILLWAY_ADMIN_LISTEN")
      ->type_name("ADDR")
      ->capture_default_str();
  health.callback([address] { check_health(*address); });
}

void add_check(CLI::App& cli) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App& check = *cli.add_subcommand("check", "Validate a rules file and restate it in words");
  check.add_option("FILE", options->file, "The rules file")->required();
  check.add_flag("--here", options->here,
                 "Also open its certificates and cgroup, and fail where a start would");
  check.add_option("--listen", options->listen, "For --here: the address given to `run`")
      ->envname("SPILLWAY_LISTEN")
      ->type_name("ADDR");
  check.callback([options] { run_check(*options); });
}

void add_explain(CLI::App& cli) {
  const auto file = std::make_shared<std::string>();
  const auto request = std::make_shared<config::TypedRequest>();
  CLI::App& explain =
      *cli.add_subcommand("explain", "Show the route, keys and limits that a request would meet");
  explain.add_option("-c,--config", *file, "The rules file")->type_name("FILE")->required();
  explain.add_option("-H,--header", request->headers, "A request field, as 'Name: value'")
      ->allow_extra_args(false);
  explain.add_option("--from", request->peer, "The address that connects")
      ->type_name("IP")
      ->capture_default_str();
  explain.add_option("METHOD", request->method, "Such as GET")->required();
  explain.add_option("URL", request->url, "A URL, or just a path")->required();
  explain.callback(
      [file, request] { std::cout << config::explain(config::load_rules(*file), *request); });
}

void add_simulate(CLI::App& cli) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App& command =
      *cli.add_subcommand("simulate", "Replay a log against the rules, in virtual time");
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type);
  };
  add("-c,--config", options->config, "FILE", "The rules file")->required();
  add("--log", options->log, "FILE", "Combined, JSON, CSV or TSV, gzipped or not; - for stdin")
      ->required();
  command.add_flag("--json", options->json, "Print JSON instead of tables");
  add("--report", options->report, "FILE.html", "Also write a page with plots");
  add("--speed", options->speed, "N", "Replay N times as fast, for N times the traffic");
  add("--service-time", options->service_time, "TIME", "Like 20ms, instead of the log's durations");
  add("--workers", options->workers, "N", "How many requests the service works on at once")
      ->check(CLI::Range(1U, 1'000'000U).description(""));
  add("--column", options->columns, "FIELD=NAME", "Where a field is, like ip=peer or time_ms=t");
  add("--assume", options->assumptions, "FIELD=VALUE", "One value for all, like path=/v1/chat");
  add("--date-order", options->date_order, "dmy|mdy", "How to read 01/02/2024")
      ->check(CLI::IsMember({"dmy", "mdy"}).description(""));
  command.add_flag("--no-spread", options->no_spread, "Lines of one whole second come together");
  add("--reorder", options->reorder, "LINES", "How far out of order a line may be (100000)")
      ->check(CLI::Range(1U, 100'000'000U).description(""));
  command.callback([options] { run_simulation(*options); });
}

void add_import(CLI::App& cli) {
  const auto files = std::make_shared<std::vector<std::string>>();
  const auto options = std::make_shared<sentinel::Options>();
  CLI::App& command = *cli.add_subcommand("import", "Turn another limiter's rules into ours")
                           ->require_subcommand(1)
                           ->add_subcommand("sentinel", "Print Sentinel's JSON rules as YAML");
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
  };
  command.add_option("FILE", *files, "Rule files for Java or Go; - for stdin")->required();
  add("--upstream", options->upstream, "URL", "The service");
  add("--caller", options->caller, "SOURCE", "Where the origin is, like header:X-App");
  add("--resource", options->resources, "NAME=PATH", "Like getOrder=GET:/orders/{id}");
  add("--param", options->params, "[RESOURCE:]INDEX=SOURCE", "A hot parameter, like 0=query:id");
  add("--cgroup", options->cgroup, "FOLDER", "The service's cgroup, for a CPU threshold");
  add("--redis", options->redis, "URL", "For rules in cluster mode");
  add("--replicas", options->replicas, "N", "To pool thresholds that are given for each replica")
      ->check(CLI::Range(1U, 10'000U).description(""));
  command.callback([files, options] { run_import(*files, *options); });
}

void add_demo(CLI::App& cli) {
  const auto seconds = std::make_shared<std::optional<unsigned>>();
  CLI::App& demo = *cli.add_subcommand("demo", "Show the rules at work on built-in traffic");
  demo.add_option("--seconds", *seconds, "Stop after this long, rather than at Ctrl-C");
  demo.callback([seconds] { run_demo(*seconds); });
}

int run_command(int argc, char** argv) {
  CLI::App cli("A sidecar HTTP proxy that keeps a service alive under overload.", "spillway");
  cli.set_version_flag("--version", "spillway " SPILLWAY_VERSION);
  cli.require_subcommand(0, 1);
  add_run(cli);
  add_check(cli);
  add_explain(cli);
  add_simulate(cli);
  add_import(cli);
  add_demo(cli);
  add_health(cli);
  try {
    cli.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return cli.exit(error) == 0 ? 0 : 2;
  }
  if (!cli.get_subcommands().empty()) return 0;
  std::cerr << cli.help();
  return 2;
}

}  // namespace
}  // namespace spillway::app

int main(int argc, char** argv) {
  // A closed log pipe must not end the proxy.
  std::signal(SIGPIPE, SIG_IGN);
  int status = 1;
  try {
    status = spillway::app::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  if (!spillway::telemetry::close_logs()) std::_Exit(status);
  return status;
}
