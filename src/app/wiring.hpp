// How the settings have the process connect and be connected to. The main thread's.
#pragma once

#include "certificates.hpp"
#include "spillway/host/system_meter.hpp"
#include "spillway/proxy/edition.hpp"

namespace spillway::app {

struct Wiring {
  proxy::Connectivity connectivity;
  // Null for plain connections.
  Certificates::Context redis_tls;
  Certificates::Context envoy_tls;
};

// Throws std::runtime_error if files that are new to `certificates` cannot be used.
Wiring wiring_for(const config::Settings& settings, Certificates& certificates);

struct Preparation {
  Wiring wiring;
  host::SystemMeter meter;
};

// All that can fail when valid settings are put in force. It changes nothing, and throws
// std::runtime_error, with no value from the environment in the message.
Preparation prepare(const config::Settings& settings, const config::ListenAddress& listen,
                    Certificates& certificates);

}  // namespace spillway::app
