#include "spillway/io/dialer.hpp"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>

#include "spillway/io/listener.hpp"

namespace spillway::io {
namespace {

TEST(Dialer, AConnectionOverLoopbackIsNotPaced) {
  Loop loop;
  const int listener = listen_on(Endpoint::ip(*http::Address::parse("127.0.0.1"), 0));
  AddressBook addresses(local_endpoint(listener));
  Callback owner([&] { loop.stop(); });
  Wire wire;
  Dialer dialer(addresses, wire, owner, now() + std::chrono::minutes(1));
  while (dialer.poll() == Flow::blocked) loop.run();

  ASSERT_TRUE(wire.socket().is_open());
  std::array<char, 16> name{};
  socklen_t size = name.size();
  ::getsockopt(wire.socket().descriptor(), IPPROTO_TCP, TCP_CONGESTION, name.data(), &size);
  EXPECT_STREQ(name.data(), "reno");
  ::close(listener);
}

}  // namespace
}  // namespace spillway::io
