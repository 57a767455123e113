#include "spillway/limit/key_budget.hpp"

#include <algorithm>

#include "key_table.hpp"

namespace spillway::limit {

KeyBudget::KeyBudget() = default;
KeyBudget::~KeyBudget() = default;

void KeyBudget::set_max_keys(std::size_t max_keys) {
  max_keys_ = std::clamp<std::size_t>(max_keys, 1, KeyIndex::absent);
}

void KeyBudget::sweep(Instant now) {
  std::size_t steps = 2048;  // about a millisecond with the lock held, if every read misses cache
  while (steps > 0 && tracked_ > max_keys_) evict(now, steps);

  // A table that has had its turn goes last, so that a busy one cannot starve the rest.
  for (std::size_t turns = sweep_order_.size(); turns > 0 && steps > 0; --turns) {
    KeyTable& table = sweep_order_.front();
    sweep_order_.pop_front();
    sweep_order_.push_back(table);
    while (steps > 0 && table.size() > 0) {
      const std::size_t slot = table.fresh_at_.earliest(steps);
      if (table.fresh_at_[slot] > now) break;
      table.erase(slot);
    }
  }
}

void KeyBudget::make_room(Instant now) {
  std::size_t steps = 256;
  if (tracked_ >= max_keys_) evict(now, steps);
}

void KeyBudget::evict(Instant now, std::size_t& steps) {
  KeyTable& largest = *by_size_.front();
  const std::size_t slot = largest.fresh_at_.earliest(steps);
  if (largest.fresh_at_[slot] > now) ++evicted_;
  largest.erase(slot);
}

void KeyBudget::note_growth(KeyTable& table) {
  ++tracked_;
  if (table.size() == 1) {
    table.rank_ = by_size_.size();
    by_size_.push_back(&table);
    sweep_order_.push_back(table);
  }
  rise(table);
}

void KeyBudget::note_shrinkage(KeyTable& table) {
  --tracked_;
  if (table.size() == 0) {
    remove(table);
  } else {
    sink(table);
  }
}

void KeyBudget::remove(KeyTable& table) {
  tracked_ -= table.size();
  sweep_order_.erase(sweep_order_.iterator_to(table));
  KeyTable& last = *by_size_.back();
  swap_ranks(table, last);
  by_size_.pop_back();
  if (&last == &table) return;
  rise(last);
  sink(last);
}

void KeyBudget::rise(KeyTable& table) {
  while (table.rank_ > 0) {
    KeyTable& parent = *by_size_[(table.rank_ - 1) / 2];
    if (parent.size() >= table.size()) return;
    swap_ranks(table, parent);
  }
}

void KeyBudget::sink(KeyTable& table) {
  while (2 * table.rank_ + 1 < by_size_.size()) {
    std::size_t child = 2 * table.rank_ + 1;
    if (child + 1 < by_size_.size() && by_size_[child + 1]->size() > by_size_[child]->size())
      ++child;
    if (by_size_[child]->size() <= table.size()) return;
    swap_ranks(table, *by_size_[child]);
  }
}

void KeyBudget::swap_ranks(KeyTable& a, KeyTable& b) {
  std::swap(by_size_[a.rank_], by_size_[b.rank_]);
  std::swap(a.rank_, b.rank_);
}

}  // namespace spillway::limit
