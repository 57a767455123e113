#include "client.hpp"

namespace spillway::routing {
namespace {

std::string_view take_last_item(std::string_view& list) {
  const std::size_t comma = list.rfind(',');
  const bool is_first = comma == std::string_view::npos;
  const std::string_view item = is_first ? list : list.substr(comma + 1);
  list = list.substr(0, is_first ? 0 : comma);
  return http::trim(item);
}

}  // namespace

http::Address find_client(http::Fields fields, const http::Address& peer,
                          const AddressSet& trusted) {
  http::Address client = peer;
  if (!trusted.contains(peer)) return client;
  for (std::size_t line = fields.size(); line-- > 0;) {
    if (!fields[line].is("X-Forwarded-For")) continue;
    for (std::string_view list = fields[line].value; !list.empty();) {
      const std::string_view item = take_last_item(list);
      if (item.empty()) continue;
      const auto hop = http::Address::parse(host_of(item));
      // What stands left of an unreadable entry may be the client's own invention.
      if (!hop) return client;
      client = *hop;
      if (!trusted.contains(client)) return client;
    }
  }
  return client;
}

std::string_view host_of(std::string_view authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  const std::size_t colon = authority.find(':');
  // With several colons and no brackets, it is an IPv6 address and has no port.
  if (colon == authority.rfind(':')) authority = authority.substr(0, colon);
  if (authority.ends_with('.')) authority.remove_suffix(1);
  return authority;
}

}  // namespace spillway::routing
