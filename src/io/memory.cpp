#include "spillway/io/memory.hpp"

#include <malloc.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "resident.hpp"

namespace spillway::io {
namespace {

constexpr std::int64_t reporting_step = 64 << 10;
constexpr std::int64_t growth_between_checks = 1 << 20;
constexpr std::int64_t change_between_trims = 4 << 20;
constexpr std::int64_t tolerated_excess = 4 << 20;
constexpr std::size_t smallest_block = 256;
constexpr std::size_t spare_bytes_per_size = 512 << 10;

struct ThreadUse {
  MemoryBudget* budget = nullptr;
  std::int64_t used = 0;
  std::int64_t reported = 0;
};
constinit thread_local ThreadUse thread_use;

// A stack that is linked through the blocks themselves.
struct SpareBlocks {
  struct Link {
    Link* next;
  };
  Link* top = nullptr;
  std::size_t bytes = 0;
};
constinit thread_local std::array<SpareBlocks, 65> spare_blocks;  // by the size's trailing zeros

// Apart from the stacks, since a thread's object with a destructor is checked at each use.
struct SpareBlockSweeper {
  ~SpareBlockSweeper() {
    for (SpareBlocks& spare : spare_blocks) {
      while (spare.top != nullptr) ::operator delete(std::exchange(spare.top, spare.top->next));
    }
  }
};

[[gnu::noinline]] void* new_block(std::size_t block_size) {
  thread_local const SpareBlockSweeper sweeper;
  return ::operator new(block_size);
}

}  // namespace

void MemoryBudget::set_limit(std::size_t bytes, std::size_t most_resident) {
  const std::scoped_lock lock(mutex_);
  limit_ = full_limit_ = static_cast<std::int64_t>(bytes);
  most_resident_ = static_cast<std::int64_t>(most_resident);
}

void MemoryBudget::check_resident() {
  const std::scoped_lock lock(mutex_);
  std::int64_t resident = resident_bytes();
  if (resident > most_resident_) {
    // A trim takes milliseconds, so it waits until there may be something to gain.
    if (std::abs(resident - resident_at_trim_) + std::abs(used_ - used_at_trim_) <
        change_between_trims)
      return;
    // What one thread has freed is of no use to another until the allocator gives it back.
    ::malloc_trim(0);
    resident = resident_at_trim_ = resident_bytes();
    used_at_trim_ = used_;
  }
  // Whatever else is large, connections keep a quarter of their due.
  const std::int64_t excess = resident - most_resident_;
  limit_ = excess > 0 ? std::clamp(used_ - excess, full_limit_ / 4, full_limit_) : full_limit_;
  if (used_ > limit_) wake_shedders();
}

bool MemoryBudget::is_overrun() const {
  return used_ - tolerated_excess > limit_;
}

void MemoryBudget::join(Activity& shedder) {
  const std::scoped_lock lock(mutex_);
  members_.push_back({&Loop::current(), &shedder});
  thread_use.budget = this;
}

void MemoryBudget::leave(Activity& shedder) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(members_, [&](const Member& member) { return member.shedder == &shedder; });
  Loop::current().forget(shedder);
  used_ -= std::exchange(thread_use.reported, 0);
  thread_use.budget = nullptr;
}

[[gnu::cold]] void MemoryBudget::add(std::int64_t bytes) {
  used_ += bytes;
  if (bytes < 0) return;
  if (unchecked_growth_.fetch_add(bytes) >= growth_between_checks) {
    unchecked_growth_ = 0;
    check_resident();
  }
  if (used_ <= limit_) return;
  const std::scoped_lock lock(mutex_);
  wake_shedders();
}

void MemoryBudget::wake_shedders() {
  for (const Member& member : members_) {
    // Thousands of connections may be ready, each about to take more.
    if (member.loop == &Loop::current()) {
      member.shedder->wake_first();
    } else {
      member.loop->wake_from_any_thread(*member.shedder);
    }
  }
}

std::size_t MemoryBudget::excess_on_this_thread() {
  // Going a tenth below the limit keeps the search for the largest holders rare.
  const std::int64_t goal = limit_ / 10 * 9;
  const std::scoped_lock lock(mutex_);
  const std::int64_t over_share = thread_use.used - goal / std::ssize(members_);
  return static_cast<std::size_t>(std::max<std::int64_t>(0, std::min(used_ - goal, over_share)));
}

void count_memory(std::int64_t bytes) {
  ThreadUse& use = thread_use;
  use.used += bytes;
  const std::int64_t unreported = use.used - use.reported;
  if (std::abs(unreported) < reporting_step || use.budget == nullptr) return;
  use.reported = use.used;
  use.budget->add(unreported);
}

bool is_memory_tight() {
  const MemoryBudget* budget = thread_use.budget;
  return budget != nullptr && budget->used_ > budget->limit_ / 8;
}

std::size_t block_size_for(std::size_t bytes) {
  return std::bit_ceil(std::max(bytes, smallest_block));
}

void* allocate_block(std::size_t block_size) {
  count_memory(static_cast<std::int64_t>(block_size));
  SpareBlocks& spare = spare_blocks[std::countr_zero(block_size)];
  if (spare.top == nullptr) return new_block(block_size);
  ASAN_UNPOISON_MEMORY_REGION(spare.top, block_size);
  spare.bytes -= block_size;
  return std::exchange(spare.top, spare.top->next);
}

void free_block(void* block, std::size_t block_size) {
  count_memory(-static_cast<std::int64_t>(block_size));
  SpareBlocks& spare = spare_blocks[std::countr_zero(block_size)];
  if (spare.bytes + block_size > spare_bytes_per_size) {
    ::operator delete(block);
    return;
  }
  spare.bytes += block_size;
  spare.top = new (block) SpareBlocks::Link{spare.top};
  ASAN_POISON_MEMORY_REGION(spare.top + 1, block_size - sizeof(SpareBlocks::Link));
}

}  // namespace spillway::io
