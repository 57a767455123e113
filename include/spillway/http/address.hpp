// IP addresses and ranges. IPv4 is held in its IPv6-mapped form, so each address has one spelling.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillway::http {

struct Address {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Address> parse(std::string_view text);
  std::string to_string() const;
  bool is_v4() const;
  bool is_loopback() const;
  // With all but the first `prefix_bits` of the 128 cleared.
  Address masked(unsigned prefix_bits) const;

  bool operator==(const Address&) const = default;
};

struct AddressRange {
  Address first;
  unsigned prefix_bits = 128;  // of the 128, so 10.0.0.0/8 has 104

  bool contains(const Address& address) const;
  std::string to_string() const;
};

}  // namespace spillway::http
