// The keys of one limit, counted against the shared budget, and when each will be fresh. A derived
// class keeps their counts in an array with the same slots. Not thread-safe.
#pragma once

#include "earliest_tree.hpp"
#include "key_index.hpp"
#include "spillway/limit/key_budget.hpp"

namespace spillway::limit {

class KeyTable : public SweepHook {
 public:
  explicit KeyTable(KeyBudget& budget) : budget_(budget) {}
  KeyTable(const KeyTable&) = delete;
  KeyTable& operator=(const KeyTable&) = delete;
  virtual ~KeyTable();

  std::size_t size() const { return index_.size(); }

 protected:
  std::uint32_t slot_of(std::uint64_t key) const { return index_.find(key); }
  // Adds an absent key as the last slot. It may first evict others, from this table too.
  std::uint32_t append(std::uint64_t key, Instant now);
  void erase(std::size_t slot);
  void set_fresh_at(std::size_t slot, Instant at) { fresh_at_.set(slot, at); }

 private:
  friend class KeyBudget;

  // The last slot's counts take over this one.
  virtual void erase_counts(std::size_t slot) = 0;

  KeyBudget& budget_;
  std::size_t rank_ = 0;  // in the budget's heap
  KeyIndex index_;
  EarliestTree fresh_at_;
};

}  // namespace spillway::limit
