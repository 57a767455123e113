// Bounds the keys that all limits track together. Not thread-safe: the admission lock guards it.
#pragma once

#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "spillway/limit/time.hpp"

namespace spillway::limit {

class KeyTable;
using SweepHook = boost::intrusive::list_base_hook<>;

class KeyBudget {
 public:
  KeyBudget();
  ~KeyBudget();

  // A lower bound is reached gradually.
  void set_max_keys(std::size_t max_keys);

  // Forgets a bounded number of keys that are fresh again or over the bound.
  void sweep(Instant now);

  std::size_t tracked() const { return tracked_; }
  // Keys that were forgotten before they were fresh.
  std::uint64_t evicted() const { return evicted_; }

 private:
  friend class KeyTable;

  void make_room(Instant now);
  void evict(Instant now, std::size_t& steps);

  void note_growth(KeyTable& table);
  void note_shrinkage(KeyTable& table);
  void remove(KeyTable& table);
  void rise(KeyTable& table);
  void sink(KeyTable& table);
  void swap_ranks(KeyTable& a, KeyTable& b);

  // Both hold only the tables that have keys.
  std::vector<KeyTable*> by_size_;  // a binary heap, the largest first
  boost::intrusive::list<KeyTable, boost::intrusive::base_hook<SweepHook>> sweep_order_;
  std::size_t max_keys_ = 1'000'000;
  std::size_t tracked_ = 0;
  std::uint64_t evicted_ = 0;
};

}  // namespace spillway::limit
