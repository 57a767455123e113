#include "spillway/routing/address_set.hpp"

#include <algorithm>
#include <random>

#include "fixture.hpp"

namespace spillway::routing {
namespace {

TEST(AddressSet, HoldsARangeFromItsFirstAddressToItsLast) {
  const AddressSet set(
      std::vector{range("10.1.0.0", 16), range("10.9.9.9", 8), range("fd00::", 8)});
  for (const char* text : {"10.0.0.0", "10.2.0.0", "10.255.255.255", "fd00::", "fdff:ffff::1"}) {
    EXPECT_TRUE(set.contains(*http::Address::parse(text))) << text;
  }
  for (const char* text : {"9.255.255.255", "11.0.0.0", "::", "::a00:1", "fe00::"}) {
    EXPECT_FALSE(set.contains(*http::Address::parse(text))) << text;
  }
  EXPECT_FALSE(AddressSet().contains({}));
}

TEST(AddressSet, AgreesWithAskingEachRange) {
  std::mt19937 random(1);
  // Few differing bits, in both halves, so that ranges nest, touch and repeat.
  const auto any_address = [&] {
    constexpr std::array<std::uint8_t, 4> values{0, 1, 0x80, 0xff};
    http::Address address;
    for (const std::size_t at : {0, 7, 8, 15}) address.bytes.at(at) = values.at(random() % 4);
    return address;
  };
  for (int round = 0; round < 1000; ++round) {
    std::vector<http::AddressRange> ranges(random() % 12);
    for (auto& each : ranges) each = {any_address(), static_cast<unsigned>(random() % 129)};
    const AddressSet set(ranges);
    for (int i = 0; i < 50; ++i) {
      const http::Address address = any_address();
      const auto holds = [&](const http::AddressRange& each) { return each.contains(address); };
      ASSERT_EQ(set.contains(address), std::ranges::any_of(ranges, holds)) << address.to_string();
    }
  }
}

}  // namespace
}  // namespace spillway::routing
