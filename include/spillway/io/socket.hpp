// A non-blocking socket on the calling thread's loop. Its owner is woken whenever bytes, a close or
// an error arrive, and when a write that answered `blocked` is worth repeating.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "spillway/io/loop.hpp"

namespace spillway::io {

enum class Flow : std::uint8_t { ready, blocked, ended, failed };

struct Transfer {
  Flow flow = Flow::ready;
  std::size_t bytes = 0;
};

enum class Hangup : std::uint8_t { none, half, full };

// What follows at once can share a packet with the bytes before it.
enum class Then : std::uint8_t { stay_open, send_more, close };

class Socket {
 public:
  static constexpr std::size_t most_pieces = 3;

  Socket() = default;
  // Takes over a non-blocking descriptor. The socket is not open if the loop cannot watch it.
  Socket(int descriptor, Activity& owner);

  bool is_open() const { return watch_ != nullptr; }
  int descriptor() const;
  void set_owner(Activity& owner);

  // False if a read is known to block.
  bool may_read() const;
  Transfer read(std::span<char> into);
  // Saves the read that would find nothing, if the last took all there was. A close that arrived
  // together with the last bytes is then noticed up to 20 ms late.
  void presume_drained();
  // Makes the next read ask the kernel.
  void expect_input();

  // `blocked` also when only a part was written.
  Transfer write(std::span<const std::string_view> pieces, Then then = Then::stay_open);
  void await_writable();

  // Like read() and write(), with the thread's pipe in place of memory. What went into it must be
  // written or taken out before anything else runs.
  Transfer read_into_pipe(std::size_t most);
  Transfer write_from_pipe(std::size_t bytes);
  static void take_from_pipe(std::span<char> into);

  // These ask the kernel, which also sees a close that lies behind unread bytes.
  bool has_input() const;
  std::size_t unread_size();
  Hangup hangup() const;

  void close_write() const;
  void close() { watch_.reset(); }
  // Closes so that the peer sees an error rather than an end.
  void reset();

 private:
  Transfer after_read(long result, std::size_t most);
  Transfer after_write(long result, std::size_t total);
  bool may_write() const;

  struct Watch;
  struct Close {
    void operator()(Watch* watch) const;
  };
  std::unique_ptr<Watch, Close> watch_;
};

}  // namespace spillway::io
