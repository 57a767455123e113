#include "key_table.hpp"

namespace spillway::limit {

KeyTable::~KeyTable() {
  if (size() > 0) budget_.remove(*this);
}

std::uint32_t KeyTable::append(std::uint64_t key, Instant now) {
  budget_.make_room(now);
  index_.append(key);
  fresh_at_.grow();
  budget_.note_growth(*this);
  return static_cast<std::uint32_t>(size() - 1);
}

void KeyTable::erase(std::size_t slot) {
  index_.erase(static_cast<std::uint32_t>(slot));
  fresh_at_.erase(slot);
  erase_counts(slot);
  budget_.note_shrinkage(*this);
}

}  // namespace spillway::limit
