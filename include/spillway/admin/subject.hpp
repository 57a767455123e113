// The running proxy, as the admin port sees it. Only the main thread uses it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "spillway/admission/engine.hpp"
#include "spillway/cluster/fleet.hpp"
#include "spillway/config/settings.hpp"
#include "spillway/telemetry/counters.hpp"

namespace spillway::admin {

struct RulesSource {
  std::filesystem::path file;  // empty if the command line stands in for one
  std::string text;            // that the settings in force were read from
};

class Subject {
 public:
  virtual bool is_ready() const = 0;
  virtual std::string metrics() = 0;

  virtual const RulesSource& source() const = 0;
  // As the file has them. The policy's rules are indexed alike, and have the switches applied.
  virtual const config::Settings& settings() const = 0;
  virtual const admission::Policy& policy() const = 0;
  virtual admission::Engine& engine() = 0;
  virtual const telemetry::Counters& counters() const = 0;
  // Null without `cluster`.
  virtual cluster::Fleet* fleet() = 0;

  // Throws std::runtime_error if these settings could not be put in force.
  virtual void vet(const config::Settings& settings) = 0;
  // Only with a file. A load that begins after this call ends in Console::note_reload() and `then`.
  virtual void reload(std::function<void()> then) = 0;
  // Puts Console::switched() of the same rules in force.
  virtual void apply_switches() = 0;

 protected:
  ~Subject() = default;
};

}  // namespace spillway::admin
