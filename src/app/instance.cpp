#include "instance.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>

#include "spillway/config/edit.hpp"
#include "spillway/host/cores.hpp"
#include "spillway/telemetry/log.hpp"

namespace spillway::app {
namespace {

using telemetry::Level;
using telemetry::log;

constexpr auto tick_interval = std::chrono::milliseconds(250);
// Each worker keeps its own pools and spare buffers, and a sidecar seldom needs more.
constexpr unsigned most_automatic_workers = 8;

// Fills in the port, if the system is to choose it.
int listen_at(config::ListenAddress& address) {
  try {
    const int descriptor = io::listen_on(io::Endpoint::ip(address.address, address.port));
    address.port = io::local_endpoint(descriptor).port();
    return descriptor;
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}: {}", address.to_string(), error.what()));
  }
}

// Each client connection may need one to the service too.
std::size_t connections_that_descriptors_allow(std::size_t workers) {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  const std::size_t reserved = 24 + 6 * workers;
  return (std::max<std::size_t>(descriptors.rlim_cur, reserved + 2) - reserved) / 2;
}

Duration utc_offset() {
  return std::chrono::system_clock::now().time_since_epoch() -
         Instant::clock::now().time_since_epoch();
}

}  // namespace

Instance::Instance(LoadedRules rules, const ListenOptions& listen, std::optional<RulesFile> file)
    : certificates_(rules.source.file.parent_path()),
      address_(listen.proxy.value_or(rules.settings.listen)),
      admin_address_(listen.admin.value_or(rules.settings.admin_listen)),
      worker_count_(rules.settings.workers.value_or(
          std::min(host::available_cores(), most_automatic_workers))),
      engine_(utc_offset(), routing::random_hash_secret()),
      figures_{.version = SPILLWAY_VERSION},
      signals_({SIGTERM, SIGINT, SIGHUP}, [this](int number) { on_signal(number); }) {
  put_in_force(std::move(rules));
  if (file) reloader_.emplace(std::move(*file), std::bind_front(&Instance::on_reloaded, this));
  const int admin_descriptor = listen_at(admin_address_);
  if (std::optional<config::ListenAddress> address = settings_.envoy.listen) {
    envoy_.emplace(listen_at(*address), envoy::Terms{edition_->policy, envoy_tls_});
    log(Level::info, "the rate-limit service for Envoy listens on " + address->to_string());
  }
  workers_.emplace(worker_count_, listen_at(address_), edition_);
  admin_.emplace(admin_descriptor, [this](const http::Head& request, std::string_view body) {
    return console_.respond(request, body);
  });
  console_.start();
  ticker_.wake();
  log(Level::info,
      fmt::format("Spillway {} listens on {}, admin on {}, workers: {}", figures_.version,
                  address_.to_string(), admin_address_.to_string(), worker_count_));
}

void Instance::put_in_force(LoadedRules rules) {
  const config::Settings& settings = rules.settings;
  // All that can fail comes before the first change.
  Preparation prepared = prepare(settings, address_, certificates_);
  meter_ = std::move(prepared.meter);
  telemetry::configure_logs(settings.log);
  rewire(settings, prepared.wiring);

  config::Bounds bounds = settings.bounds;
  bounds.connections =
      std::min(bounds.connections, connections_that_descriptors_allow(worker_count_));
  if (bounds.connections < settings.bounds.connections / 10 * 9) {
    log(Level::warn, fmt::format("the limit on open files (ulimit -n) allows only {} connections",
                                 bounds.connections));
  }
  telemetry::Counters counters(settings.rules, worker_count_,
                               edition_ ? &edition_->counters : nullptr);
  publish({.bounds = bounds,
           .access_log = settings.log.access,
           .policy = engine_.load(console_.switched(settings.rules), Instant::clock::now()),
           .counters = std::move(counters),
           .connectivity = std::move(prepared.wiring.connectivity)});
  settings_ = std::move(rules.settings);
  source_ = std::move(rules.source);
}

void Instance::apply_switches() {
  proxy::Edition switched = *edition_;
  switched.policy = engine_.load(console_.switched(settings_.rules), Instant::clock::now());
  publish(std::move(switched));
}

void Instance::rewire(const config::Settings& settings, const Wiring& wiring) {
  membership_.follow(engine_, settings, wiring.redis_tls, address_);
  // Until a restart closes the listener, it must not lose its TLS.
  if (settings.envoy.listen) envoy_tls_ = wiring.envoy_tls;
}

void Instance::publish(proxy::Edition edition) {
  edition_ = std::make_shared<proxy::Edition>(std::move(edition));
  if (workers_) workers_->use(edition_);
  if (envoy_) envoy_->use({edition_->policy, envoy_tls_});
}

void Instance::on_reloaded(std::future<LoadedRules> loaded) {
  try {
    LoadedRules rules = loaded.get();
    if (const auto warning = config::needs_restart(settings_, rules.settings)) {
      log(Level::warn, *warning);
    }
    put_in_force(std::move(rules));
    ++figures_.reloads_succeeded;
    figures_.last_reload_succeeded = true;
    console_.note_reload(std::nullopt);
  } catch (const std::runtime_error& error) {
    ++figures_.reloads_failed;
    figures_.last_reload_succeeded = false;
    console_.note_reload(error.what());
  }
}

void Instance::tick() {
  workers_->check_memory();
  engine_.tick(meter_->read(io::now()), io::now());
  console_.tick();
  if (reloader_) reloader_->look_for_change();
  if (certificates_.renew()) {
    Wiring wiring = wiring_for(settings_, certificates_);
    rewire(settings_, wiring);
    proxy::Edition renewed = *edition_;
    renewed.connectivity = std::move(wiring.connectivity);
    publish(std::move(renewed));
  }
  ticker_.wake_at(io::now() + tick_interval);
}

std::string Instance::metrics() {
  const transport::ServerTotals& totals = workers_->totals();
  figures_.connections = totals.connections;
  figures_.buffer_bytes = totals.memory.used();
  figures_.shed_for_connections = totals.shed_for_connections;
  figures_.shed_for_memory = totals.shed_for_memory;
  figures_.dropped_log_lines = telemetry::dropped_log_lines();
  figures_.cluster = membership_.figures();
  if (envoy_) {
    const envoy::Counts& counts = envoy_->counts();
    figures_.envoy_calls = {counts.ok, counts.over_limit, counts.invalid};
  }
  return telemetry::render_metrics({edition_->rules(), edition_->counters,
                                    engine_.status(*edition_->policy, io::now()), figures_});
}

void Instance::on_signal(int number) {
  if (number == SIGHUP) {
    if (reloader_) reloader_->load();
  } else if (number == SIGINT) {
    // The first skips the delay, and a second the grace period.
    if (stage_ == Stage::serving) stage_ = Stage::unready;
    on_shutdown_timer();
  } else if (stage_ == Stage::serving) {
    stage_ = Stage::unready;
    log(Level::info, fmt::format("shutting down: unready, and serving for {:g}s more",
                                 to_seconds(settings_.shutdown_delay)));
    shutdown_timer_.wake_at(io::now() + settings_.shutdown_delay);
  }
}

void Instance::on_shutdown_timer() {
  if (stage_ != Stage::draining) {
    drain();
  } else if (const std::size_t cut = workers_->cut_all(); cut > 0) {
    log(Level::warn, fmt::format("cut connections with requests under way: {}", cut));
  }
}

void Instance::drain() {
  if (std::exchange(stage_, Stage::draining) == Stage::draining) return;
  log(Level::info, "shutting down: finishing accepted requests");
  shutdown_timer_.wake_at(io::now() + settings_.shutdown_grace);
  workers_->drain([] { io::Loop::current().stop(); });
}

}  // namespace spillway::app
