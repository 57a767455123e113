#include "spillway/io/socket.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <string>

namespace spillway::io {
namespace {

class ConnectedSocket : public testing::Test {
 protected:
  ConnectedSocket() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    socket = Socket(ends[0], owner);
    peer = ends[1];
  }
  ~ConnectedSocket() override { ::close(peer); }

  void peer_sends(std::string_view bytes) const {
    ASSERT_EQ(::write(peer, bytes.data(), bytes.size()), std::ssize(bytes));
  }
  Transfer read_up_to(std::size_t most) {
    std::string into(most, '\0');
    return socket.read(into);
  }

  Loop loop;
  Callback owner{[this] { loop.stop(); }};
  Socket socket;
  int peer = -1;
};

TEST_F(ConnectedSocket, ACloseThatCameWithTheLastBytesIsNoticed) {
  peer_sends("last");
  ::shutdown(peer, SHUT_WR);
  loop.run();
  EXPECT_EQ(read_up_to(100).bytes, 4);
  socket.presume_drained();
  EXPECT_FALSE(socket.may_read());
  loop.run();
  EXPECT_EQ(read_up_to(100).flow, Flow::ended);
}

TEST_F(ConnectedSocket, AFullReadIsNotPresumedToHaveDrainedIt) {
  peer_sends("bodynext");
  loop.run();
  EXPECT_EQ(socket.unread_size(), 8);
  EXPECT_EQ(read_up_to(4).bytes, 4);
  socket.presume_drained();
  EXPECT_EQ(read_up_to(100).bytes, 4);
}

TEST_F(ConnectedSocket, ReadingAllThatWasCountedDrainsItUntilMoreComes) {
  peer_sends("body");
  loop.run();
  EXPECT_EQ(socket.unread_size(), 4);
  peer_sends("next");
  EXPECT_EQ(read_up_to(2).bytes, 2);
  EXPECT_EQ(read_up_to(2).bytes, 2);
  socket.presume_drained();
  EXPECT_FALSE(socket.may_read());
  loop.run();
  EXPECT_EQ(read_up_to(100).bytes, 4);
}

}  // namespace
}  // namespace spillway::io
