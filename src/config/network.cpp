#include "network.hpp"

#include <fmt/format.h>
#include <sys/un.h>

#include <boost/url/parse.hpp>
#include <charconv>

#include "shapes.hpp"
#include "spillway/config/load.hpp"
#include "spillway/http/text.hpp"
#include "words.hpp"

namespace spillway::config {
namespace {

std::optional<unsigned> parse_up_to(std::string_view text, unsigned most) {
  text = http::trim(text);
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > most) return {};
  return number;
}

std::optional<http::Address> parse_local_host(std::string_view host) {
  if (host.empty() || host == "*") host = "0.0.0.0";
  if (http::equals_ignoring_case(host, "localhost")) host = "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return http::Address::parse(host);
}

bool is_wildcard(const http::Address& address) {
  return address == http::Address() || address == parse_local_host("*");
}

routing::Origin unix_origin(const YamlNode& value, std::string_view path) {
  if (path.starts_with("///")) path.remove_prefix(2);
  if (!path.starts_with('/') || path.ends_with('/')) {
    reject(value, "needs the socket's absolute path, like unix:/run/app.sock");
  }
  constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
  if (path.size() > longest) {
    reject(value,
           fmt::format("is longer than the {} bytes that a socket's path may have", longest));
  }
  return {.socket_path = std::string(path), .authority = "localhost"};
}

}  // namespace

std::string ListenAddress::to_string() const {
  if (address.is_v4()) return fmt::format("{}:{}", address.to_string(), port);
  return fmt::format("[{}]:{}", address.to_string(), port);
}

ListenAddress read_listen_address(const YamlNode& value) {
  const std::string text = read_text(value);
  const std::size_t colon = text.rfind(':');
  const std::string host = colon == std::string::npos ? "" : text.substr(0, colon);
  const auto address = parse_local_host(http::trim(host));
  const auto port = parse_up_to(text.substr(colon + 1), 65535);
  const bool lacks_brackets = host.find(':') != std::string::npos && !host.starts_with('[');
  if (!address || !port || lacks_brackets) {
    reject(value, "is not an address and a port up to 65535, like 0.0.0.0:8080 or \"[::]:8080\"");
  }
  return {*address, static_cast<std::uint16_t>(*port)};
}

http::AddressRange read_address_range(const YamlNode& value) {
  const std::string text = read_text(value);
  std::string_view length = text;
  const std::string_view first = http::take_item(length, '/');
  const unsigned width = first.find(':') == std::string_view::npos ? 32 : 128;
  const auto address = http::Address::parse(first);
  const auto bits = text.find('/') == std::string::npos ? width : parse_up_to(length, width);
  if (!address || !bits) {
    reject(value, "is not an address or a range, like 192.0.2.7, 10.0.0.0/8 or 2001:db8::/32");
  }
  const unsigned prefix_bits = 128 - width + *bits;
  return {address->masked(prefix_bits), prefix_bits};
}

routing::Origin read_origin(const YamlNode& value) {
  const std::string text = read_text(value);
  if (http::starts_with_ignoring_case(text, "unix:")) return unix_origin(value, text.substr(5));
  if (http::starts_with_ignoring_case(text, "h2c+unix:")) {
    routing::Origin origin = unix_origin(value, text.substr(9));
    origin.scheme = routing::Origin::Scheme::h2c;
    return origin;
  }
  const auto url = boost::urls::parse_uri(text);
  if (text.find('@') != std::string::npos) {
    fail(value, "the URL holds a user or a password, which would not be sent; remove it");
  }
  if (!url || url->encoded_host().empty()) {
    reject(value, "is not a URL like http://127.0.0.1:3000 or unix:/run/app.sock");
  }
  const std::string scheme = lower_case(std::string(url->scheme()));
  const auto* const known = std::ranges::find(scheme_words, scheme);
  if (known == scheme_words.end()) {
    reject(value, "has an unknown scheme; use http://, https://, h2c:// (as for gRPC) or unix:");
  }
  if (url->encoded_path().size() > 1 || url->has_query() || url->has_fragment()) {
    fail(value, "the URL has a path or a query, but requests keep their own; end it at the port");
  }
  if (url->has_port() && url->port_number() == 0) reject(value, "needs a port from 1 to 65535");

  routing::Origin origin{
      .host = lower_case(std::string(url->encoded_host_address())),
      .authority = lower_case(std::string(url->encoded_host_and_port())),
      .scheme = static_cast<routing::Origin::Scheme>(known - scheme_words.begin())};
  if (origin.scheme == routing::Origin::Scheme::https) origin.port = 443;
  if (url->has_port()) origin.port = url->port_number();
  return origin;
}

bool overlap(const ListenAddress& a, const ListenAddress& b) {
  return a.port == b.port && a.port != 0 &&
         (a.address == b.address || is_wildcard(a.address) || is_wildcard(b.address));
}

std::optional<std::string> find_forwarding_loop(const routing::Rules& rules,
                                                const ListenAddress& listen) {
  for (const routing::UpstreamRule& upstream : rules.upstreams) {
    const routing::Origin& origin = upstream.origin;
    if (origin.host.empty() || origin.port != listen.port) continue;
    const auto host = parse_local_host(origin.host);
    const bool is_local =
        host &&
        (is_wildcard(*host) || (host->is_loopback() && (host->is_v4() || !listen.address.is_v4())));
    if (host == listen.address || (is_local && is_wildcard(listen.address))) {
      return fmt::format("upstream {} is Spillway's own address, {}; listen on another port",
                         quote(upstream.name), listen.to_string());
    }
  }
  return std::nullopt;
}

}  // namespace spillway::config
