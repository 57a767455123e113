// A running proxy: its workers, admin port, reloads and shutdown. It lives on the main thread's
// loop.
#pragma once

#include <optional>

#include "certificates.hpp"
#include "membership.hpp"
#include "reloader.hpp"
#include "spillway/admin/console.hpp"
#include "spillway/envoy/service.hpp"
#include "spillway/host/system_meter.hpp"
#include "spillway/io/signals.hpp"
#include "spillway/telemetry/metrics.hpp"
#include "wiring.hpp"
#include "workers.hpp"

namespace spillway::app {

// Addresses from the command line, which overrule the file's.
struct ListenOptions {
  std::optional<config::ListenAddress> proxy;
  std::optional<config::ListenAddress> admin;
};

class Instance final : private admin::Subject {
 public:
  // Listens and starts the workers. Throws std::runtime_error if it cannot.
  Instance(LoadedRules rules, const ListenOptions& listen, std::optional<RulesFile> file);

  // Stops the loop once accepted requests have finished.
  void drain();

  const config::ListenAddress& address() const { return address_; }
  const config::ListenAddress& admin_address() const { return admin_address_; }

 private:
  enum class Stage : std::uint8_t { serving, unready, draining };

  bool is_ready() const override { return stage_ == Stage::serving; }
  std::string metrics() override;
  const admin::RulesSource& source() const override { return source_; }
  const config::Settings& settings() const override { return settings_; }
  const admission::Policy& policy() const override { return *edition_->policy; }
  admission::Engine& engine() override { return engine_; }
  const telemetry::Counters& counters() const override { return edition_->counters; }
  cluster::Fleet* fleet() override { return membership_.member(); }
  void vet(const config::Settings& settings) override {
    prepare(settings, address_, certificates_);
  }
  void reload(std::function<void()> then) override { reloader_->load(std::move(then)); }
  void apply_switches() override;

  void put_in_force(LoadedRules rules);
  void on_reloaded(std::future<LoadedRules> loaded);
  void rewire(const config::Settings& settings, const Wiring& wiring);
  void publish(proxy::Edition edition);
  void tick();
  void on_signal(int number);
  void on_shutdown_timer();

  std::optional<Reloader> reloader_;  // absent without a file
  Certificates certificates_;
  config::Settings settings_;
  admin::RulesSource source_;
  config::ListenAddress address_;
  config::ListenAddress admin_address_;
  std::size_t worker_count_;
  admission::Engine engine_;
  Membership membership_;
  std::optional<host::SystemMeter> meter_;
  std::shared_ptr<const proxy::Edition> edition_;
  telemetry::ProcessFigures figures_;
  admin::Console console_{*this, figures_.version};
  Stage stage_ = Stage::serving;
  io::Signals signals_;
  std::optional<Workers> workers_;
  Certificates::Context envoy_tls_;
  std::optional<envoy::Service> envoy_;
  std::optional<transport::ReplyServer> admin_;
  io::Callback ticker_{[this] { tick(); }};
  io::Callback shutdown_timer_{[this] { on_shutdown_timer(); }};
};

}  // namespace spillway::app
