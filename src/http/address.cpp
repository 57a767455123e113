#include "spillway/http/address.hpp"

#include <arpa/inet.h>

#include <algorithm>

namespace spillway::http {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  std::ranges::copy(text, terminated.begin());

  Address address;
  if (inet_pton(AF_INET, terminated.data(), &address.bytes[mapped_prefix.size()]) == 1) {
    std::ranges::copy(mapped_prefix, address.bytes.begin());
    return address;
  }
  if (inet_pton(AF_INET6, terminated.data(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

std::string Address::to_string() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (is_v4()) return inet_ntop(AF_INET, &bytes[mapped_prefix.size()], text.data(), text.size());
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

bool Address::is_v4() const {
  return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes.begin());
}

bool Address::is_loopback() const {
  constexpr Address v6_loopback{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
  return is_v4() ? bytes[mapped_prefix.size()] == 127 : *this == v6_loopback;
}

Address Address::masked(unsigned prefix_bits) const {
  Address network;
  const std::size_t whole = prefix_bits / 8;
  std::copy_n(bytes.begin(), whole, network.bytes.begin());
  if (whole < bytes.size()) network.bytes[whole] = bytes[whole] & (0xff00U >> prefix_bits % 8);
  return network;
}

bool AddressRange::contains(const Address& address) const {
  return address.masked(prefix_bits) == first.masked(prefix_bits);
}

std::string AddressRange::to_string() const {
  if (prefix_bits == 128) return first.to_string();
  const std::size_t implied = first.is_v4() ? mapped_prefix.size() * 8 : 0;
  return first.to_string() + "/" + std::to_string(prefix_bits - implied);
}

}  // namespace spillway::http
