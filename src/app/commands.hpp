// What the commands do. They throw std::runtime_error with a message for the user.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spillway/sentinel/import.hpp"

namespace spillway::app {

struct RunOptions {
  std::string config;
  std::string upstream;
  std::string upstream_source = "--upstream";  // for messages
  std::string listen;
  std::string admin_listen;
};

struct CheckOptions {
  std::string file;
  std::string listen;
  bool here = false;
};

struct SimulateOptions {
  std::string config;
  std::string log;
  std::string report;
  std::vector<std::string> columns;
  std::vector<std::string> assumptions;
  std::string date_order;
  std::string service_time;
  std::optional<unsigned> workers;
  std::optional<unsigned> reorder;
  double speed = 1;
  bool no_spread = false;
  bool json = false;
};

void run_check(const CheckOptions& options);
void run_simulation(const SimulateOptions& options);
void run_import(const std::vector<std::string>& files, const sentinel::Options& options);
void run_proxy(const RunOptions& options);
// Throws unless the proxy with this admin address is ready.
void check_health(const std::string& admin_listen);
void run_demo(std::optional<unsigned> seconds);

}  // namespace spillway::app
