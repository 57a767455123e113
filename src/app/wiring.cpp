#include "wiring.hpp"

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

}  // namespace spillway::app
