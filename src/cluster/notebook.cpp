#include "notebook.hpp"

#include <algorithm>

namespace spillway::cluster {

bool Notebook::write(const std::string& name, const Note& note, Instant now, std::int64_t stamp) {
  const auto old = records_.find(name);
  const bool is_known = old != records_.end();
  Record record{note, is_known ? std::max(stamp, old->second.stamp + 1) : stamp};
  if (note.expires <= now) {
    if (!is_known) return true;
    record.note = {"", old->second.note.expires};
    record.is_erased = true;
  } else if (name.size() + note.value.size() > Fleet::max_note_size ||
             (notes_.size() >= Fleet::max_notes && !notes_.contains(name)) ||
             (records_.size() >= max_records && !is_known)) {
    return false;
  }
  unsent_[name] = records_[name] = record;
  list_notes();
  return true;
}

void Notebook::expire(Instant now) {
  const auto has_expired = [now](const auto& entry) { return entry.second.note.expires <= now; };
  std::erase_if(unsent_, has_expired);
  if (std::erase_if(records_, has_expired) > 0) list_notes();
}

void Notebook::adopt(std::string revision, Records stored, Instant now) {
  for (const auto& [name, own] : records_) {
    const auto theirs = stored.find(name);
    const bool was_lost =
        theirs == stored.end() ? stored.size() < max_records : theirs->second.stamp < own.stamp;
    if (was_lost) unsent_[name] = stored[name] = own;
  }
  revision_ = std::move(revision);
  records_ = std::move(stored);
  expire(now);
  list_notes();
}

void Notebook::list_notes() {
  notes_.clear();
  for (const auto& [name, record] : records_) {
    if (!record.is_erased) notes_.emplace(name, record.note);
  }
}

}  // namespace spillway::cluster
