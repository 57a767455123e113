// Address ranges, sorted and merged for a binary search. Immutable, so any thread may use it.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "spillway/http/address.hpp"

namespace spillway::routing {

class AddressSet {
 public:
  AddressSet() = default;
  explicit AddressSet(std::span<const http::AddressRange> ranges);

  bool contains(const http::Address& address) const { return !runs_.empty() && search(address); }

 private:
  using Number = std::pair<std::uint64_t, std::uint64_t>;  // the high half first
  struct Run {
    Number first;
    Number last;
  };

  static Number number_of(const http::Address& address);
  bool search(const http::Address& address) const;

  std::vector<Run> runs_;  // ascending, and none overlaps another
};

}  // namespace spillway::routing
