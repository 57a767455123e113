#include "spillway/http/address.hpp"

#include <gtest/gtest.h>

namespace spillway::http {
namespace {

Address address_of(std::string_view text) {
  return Address::parse(text).value();
}

TEST(Address, HasOneSpelling) {
  EXPECT_EQ(address_of("::ffff:192.0.2.1"), address_of("192.0.2.1"));
  EXPECT_EQ(address_of("::FFFF:c000:201").to_string(), "192.0.2.1");
  EXPECT_EQ(address_of("2001:0DB8:0:0:0:0:0:1").to_string(), "2001:db8::1");
  EXPECT_TRUE(address_of("0.0.0.0").is_v4());
  EXPECT_FALSE(address_of("::").is_v4());
}

TEST(Address, KnowsLoopbackInBothFamilies) {
  for (const char* text : {"127.0.0.1", "127.255.0.9", "::1", "::ffff:127.0.0.1"}) {
    EXPECT_TRUE(address_of(text).is_loopback()) << text;
  }
  for (const char* text : {"128.0.0.1", "0.0.0.1", "::", "1::1", "::7f00:1"}) {
    EXPECT_FALSE(address_of(text).is_loopback()) << text;
  }
}

TEST(Address, RefusesWhatIsNotJustAnAddress) {
  for (const char* text : {"", "192.0.2", "192.0.2.256", "192.0.2.01", "192.0.2.1:80", " 192.0.2.1",
                           "[::1]", "::1::", "unknown", "3221225985"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
  EXPECT_FALSE(Address::parse(std::string("192.0.2.1") + '\0' + "x"));
  EXPECT_FALSE(Address::parse(std::string(1000, '1')));
}

TEST(AddressRange, ContainsExactlyTheAddressesThatShareItsPrefix) {
  const Address base = address_of("2001:db8:aaaa:5555:ffff:0:1234:5678");
  for (unsigned prefix = 0; prefix <= 128; ++prefix) {
    for (unsigned bit = 0; bit < 128; ++bit) {
      Address flipped = base;
      flipped.bytes[bit / 8] ^= 0x80U >> bit % 8;
      ASSERT_EQ((AddressRange{base, prefix}.contains(flipped)), bit >= prefix) << prefix;
    }
  }
}

TEST(AddressRange, IsWrittenWithItsOwnFamilysLength) {
  EXPECT_EQ((AddressRange{address_of("10.0.0.0"), 104}.to_string()), "10.0.0.0/8");
  EXPECT_EQ((AddressRange{address_of("2001:db8::"), 32}.to_string()), "2001:db8::/32");
  EXPECT_EQ((AddressRange{address_of("10.0.0.1"), 128}.to_string()), "10.0.0.1");
}

}  // namespace
}  // namespace spillway::http
