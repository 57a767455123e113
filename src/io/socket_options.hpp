// The options that TCP connections get.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <string_view>

namespace spillway::io {

inline void set_option(int descriptor, int level, int name, int value) {
  ::setsockopt(descriptor, level, name, &value, sizeof value);
}

// Accepted connections inherit these from their listener.
inline void set_tcp_options(int descriptor) {
  set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  // Otherwise the kernel queues megabytes for a slow reader, whose progress we then cannot see.
  set_option(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 256 << 10);
}

// Loopback has no congestion. Where the host's choice is BBR, its pacing sets a timer between the
// packets of a large body, which adds up to a half to their cost. Reno is always allowed.
inline void forgo_pacing(int descriptor) {
  constexpr std::string_view reno = "reno";
  ::setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, reno.data(), reno.size());
}

}  // namespace spillway::io
