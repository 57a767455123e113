// The API's endpoints, as docs/api.md describes them. They need a desk with a recorder, and throw
// Problem. Only the main thread calls them.
#pragma once

#include "desk.hpp"
#include "json.hpp"

namespace spillway::admin {

using Endpoint = json::object(Desk& desk, const Arguments& arguments);
// Unless it throws, it calls `deliver` once, later.
using SlowEndpoint = void(Desk& desk, const Arguments& arguments, Deliver deliver);

Endpoint get_status, get_events;
Endpoint get_history, get_routes, get_route, get_upstreams, get_upstream;
Endpoint get_limits, get_limit;
Endpoint get_rules;
SlowEndpoint check_rules, put_rules;
Endpoint get_switches, post_switch, delete_switch;
Endpoint get_fleet;

// The limits that a route meets: those over all routes, then its own.
json::array limit_rows_of(Desk& desk, std::size_t route);
// Puts in force what has changed on the switchboard.
void settle_switches(Desk& desk);
// What this replica's heartbeat tells get_fleet() on the others.
json::object own_figures(Desk& desk);

}  // namespace spillway::admin
