#include "wiring.hpp"

#include "spillway/config/load.hpp"
#include "spillway/config/secrets.hpp"

namespace spillway::app {

Wiring wiring_for(const config::Settings& settings, Certificates& certificates) {
  using Scheme = routing::Origin::Scheme;
  Wiring wiring;
  if (settings.tls) wiring.connectivity.listener_tls = certificates.for_listener(*settings.tls);
  for (const routing::UpstreamRule& upstream : settings.rules.upstreams) {
    const routing::Origin& origin = upstream.origin;
    wiring.connectivity.destinations.push_back(
        {origin.host, origin.port, origin.socket_path, origin.scheme == Scheme::h2c,
         origin.scheme == Scheme::https ? certificates.for_client(upstream.ca) : nullptr});
  }
  if (settings.cluster && settings.cluster->redis.uses_tls) {
    wiring.redis_tls = certificates.for_client(settings.cluster->ca);
  }
  if (settings.envoy.tls) wiring.envoy_tls = certificates.for_listener(*settings.envoy.tls);
  return wiring;
}

Preparation prepare(const config::Settings& settings, const config::ListenAddress& listen,
                    Certificates& certificates) {
  try {
    if (const auto loop = config::find_forwarding_loop(settings.rules, listen)) {
      throw std::runtime_error(*loop);
    }
    host::SystemMeter meter(settings.rules.system);
    return {wiring_for(settings, certificates), std::move(meter)};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(config::concealed(settings, error.what()));
  }
}

}  // namespace spillway::app
