// The commands that work on files, and run no proxy.
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "commands.hpp"
#include "spillway/config/load.hpp"
#include "spillway/config/restate.hpp"
#include "spillway/simulate/simulate.hpp"
#include "wiring.hpp"

namespace spillway::app {
namespace {

// A line on a terminal that shows only once a replay has taken a while, and is wiped at its end.
class ProgressLine {
 public:
  explicit ProgressLine(const simulate::LogFile& file) : file_(file) {}
  ~ProgressLine() {
    if (is_shown_) std::cerr << "\r\x1b[K";
  }

  void update(std::uint64_t lines) {
    if (Clock::now() < next_) return;
    next_ = Clock::now() + interval;
    is_shown_ = true;
    const std::optional<double> share = file_.share_read();
    std::cerr << fmt::format("\rRead {} lines{}", lines,
                             share ? fmt::format(" ({:.0f}%)", *share * 100) : "");
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr auto interval = std::chrono::milliseconds(250);

  const simulate::LogFile& file_;
  Clock::time_point next_ = Clock::now() + interval;
  bool is_shown_ = false;
};

std::string input_name(const std::string& file) {
  return file == "-" ? "standard input" : file;
}

simulate::Options replay_options(const SimulateOptions& given) {
  using simulate::DateOrder;
  if (std::isnan(given.speed) || given.speed < 0.001 || given.speed > 1e6) {
    throw std::runtime_error("--speed must be from 0.001 to 1000000");
  }
  simulate::Options options{.log = {given.columns, given.assumptions},
                            .speed = given.speed,
                            .workers = given.workers,
                            .spread = !given.no_spread,
                            .plots = !given.report.empty()};
  options.reorder = given.reorder.value_or(options.reorder);
  if (!given.date_order.empty()) {
    options.log.date_order =
        given.date_order == "dmy" ? DateOrder::day_first : DateOrder::month_first;
  }
  if (!given.service_time.empty()) {
    options.service_time = config::parse_duration_option("--service-time", given.service_time);
  }
  return options;
}

simulate::Result replay(const SimulateOptions& given) {
  const config::Settings settings = config::load_rules(given.config);
  simulate::Options options = replay_options(given);
  try {
    simulate::LogFile file(given.log);
    ProgressLine progress(file);
    if (isatty(STDERR_FILENO) == 1) {
      options.progress = [&](std::uint64_t lines) { progress.update(lines); };
    }
    return simulate::simulate(settings, file.bytes(), options);
  } catch (const simulate::Error& error) {
    const std::string_view cause = error.what();
    if (cause.starts_with("--")) throw;
    throw std::runtime_error(fmt::format("{}: {}", input_name(given.log), cause));
  }
}

void write_all(std::ostream& stream, std::string_view text, std::string_view name) {
  if (stream << text << std::flush) return;
  throw std::system_error(errno, std::generic_category(),
                          fmt::format("{}: cannot be written", name));
}

}  // namespace

void run_check(const CheckOptions& options) {
  const config::Settings settings = config::load_rules(options.file);
  if (options.here) {
    Certificates certificates(std::filesystem::path(options.file).parent_path());
    prepare(settings,
            options.listen.empty() ? settings.listen
                                   : config::parse_listen_option("--listen", options.listen),
            certificates);
  }
  std::cout << config::restate(settings);
}

void run_simulation(const SimulateOptions& options) {
  for (const std::string& input : {options.log, options.config}) {
    if (std::error_code none; std::filesystem::equivalent(input, options.report, none)) {
      throw std::runtime_error("--report would overwrite " + input);
    }
  }
  const simulate::Result result = replay(options);
  write_all(std::cout, options.json ? simulate::as_json(result) : simulate::as_table(result),
            "standard output");
  if (options.report.empty()) return;
  std::ofstream page(options.report, std::ios::binary);
  write_all(page, simulate::as_html(result), options.report);
}

void run_import(const std::vector<std::string>& files, const sentinel::Options& options) {
  std::vector<sentinel::RuleFile> read;
  for (const std::string& file : files) {
    read.push_back({input_name(file), config::read_rules_file(file == "-" ? "/dev/stdin" : file)});
    if (read.back().text.size() > config::max_file_size) {
      throw std::runtime_error(input_name(file) +
                               ": is larger than 4MiB; split it into several files");
    }
  }
  const sentinel::Import imported = sentinel::import_rules(read, options);
  write_all(std::cout, imported.yaml, "standard output");
  for (const std::string& line : imported.report) std::cerr << line << '\n';
}

}  // namespace spillway::app
