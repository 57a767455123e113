// Reads what picks out requests and clients: `match`, `when`, `per`, `allow` and `deny`.
#pragma once

#include <span>
#include <string>

#include "node.hpp"
#include "scope.hpp"

namespace spillway::config {

routing::Match read_match(const YamlNode& map);
routing::Condition read_condition(const YamlNode& map, const Scope& scope);
routing::ClientList read_client_list(const YamlNode& map, const Scope& scope);

routing::KeySource read_key_source(const YamlNode& value);
std::string key_source_text(const routing::KeySource& source);
bool names_param(const routing::Match& match, std::string_view name);

// A key in `overrides` or `callers`, which must be one that `sources` can give.
std::string read_written_key(const YamlNode& value, std::span<const routing::KeySource> sources);

// Behind a load balancer, silence on this would put every client in one bucket.
void require_trusted_proxies(const YamlNode& at, const Scope& scope);

}  // namespace spillway::config
