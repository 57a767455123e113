// Refuses a route that no request can reach.
#pragma once

#include <vector>

#include "node.hpp"
#include "spillway/routing/rules.hpp"

namespace spillway::config {

// `nodes` are where the routes were written.
void refuse_hidden_routes(const std::vector<routing::RouteRule>& routes,
                          const std::vector<const YamlNode*>& nodes);

}  // namespace spillway::config
