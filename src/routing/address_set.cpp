#include "spillway/routing/address_set.hpp"

#include <algorithm>
#include <boost/endian/conversion.hpp>

namespace spillway::routing {

AddressSet::AddressSet(std::span<const http::AddressRange> ranges) {
  http::Address all_ones;
  all_ones.bytes.fill(0xff);
  std::vector<Run> runs;
  runs.reserve(ranges.size());
  for (const http::AddressRange& range : ranges) {
    const Number first = number_of(range.first.masked(range.prefix_bits));
    const Number mask = number_of(all_ones.masked(range.prefix_bits));
    runs.push_back({first, {first.first | ~mask.first, first.second | ~mask.second}});
  }
  std::ranges::sort(runs, {}, &Run::first);
  for (const Run& run : runs) {
    if (runs_.empty() || runs_.back().last < run.first) {
      runs_.push_back(run);
    } else {
      runs_.back().last = std::max(runs_.back().last, run.last);
    }
  }
}

AddressSet::Number AddressSet::number_of(const http::Address& address) {
  return {boost::endian::load_big_u64(address.bytes.data()),
          boost::endian::load_big_u64(&address.bytes[8])};
}

bool AddressSet::search(const http::Address& address) const {
  const Number number = number_of(address);
  const auto run = std::ranges::lower_bound(runs_, number, {}, &Run::last);
  return run != runs_.end() && run->first <= number;
}

}  // namespace spillway::routing
