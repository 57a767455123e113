// Finds the client's address behind trusted proxies.
#pragma once

#include "spillway/http/head.hpp"
#include "spillway/routing/address_set.hpp"

namespace spillway::routing {

// The rightmost address that is not a trusted proxy's, in X-Forwarded-For followed by the peer.
http::Address find_client(http::Fields fields, const http::Address& peer,
                          const AddressSet& trusted);

// The host of "host", "host:port" or "[address]:port", without brackets or a final dot.
std::string_view host_of(std::string_view authority);

}  // namespace spillway::routing
