// This replica's copy of the fleet's notes. Of two changes to one name the later wins, and an
// erased note leaves a tombstone, so that what Redis has lost can be put back from any copy.
// No I/O and no clock. Not thread-safe.
#pragma once

#include <map>
#include <utility>

#include "spillway/cluster/fleet.hpp"

namespace spillway::cluster {

struct Record {
  Note note;
  std::int64_t stamp = 0;  // Unix milliseconds, or just above the change that it replaced
  bool is_erased = false;
};
using Records = std::map<std::string, Record>;

class Notebook {
 public:
  static constexpr std::size_t max_records = 4 * Fleet::max_notes;

  const Notes& notes() const { return notes_; }
  const std::string& revision() const { return revision_; }

  // A note that has expired erases. False if it is too large or there are too many.
  bool write(const std::string& name, const Note& note, Instant now, std::int64_t stamp);
  void expire(Instant now);

  bool has_unsent() const { return !unsent_.empty(); }
  Records take_unsent() { return std::exchange(unsent_, {}); }
  // They did not arrive. Later changes to the same names win.
  void put_back(Records unsent) { unsent_.merge(unsent); }

  // What Redis holds, when its revision is another than revision().
  void adopt(std::string revision, Records stored, Instant now);

 private:
  void list_notes();

  Records records_;
  Records unsent_;
  Notes notes_;
  std::string revision_;
};

}  // namespace spillway::cluster
