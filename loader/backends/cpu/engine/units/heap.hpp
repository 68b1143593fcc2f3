#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "backends/cpu/engine/known_memory.hpp"
#include "support/spin_lock.hpp"

namespace kp::engine {

/// Memory that kernels allocate. Its records are kept apart from it and it is never unmapped, so a
/// kernel that overruns a block, or uses a freed one, harms only other blocks. Any thread may use
/// it.
class Heap {
 public:
  explicit Heap(uint64_t limit) : limit_(limit) {}

  /// 0 if there is no room. `alignment` is a power of two.
  uint64_t allocate(uint64_t size, uint64_t alignment = 1);
  /// The same for a checked launch: the block has a gap after it, and watched_at() finds it.
  uint64_t allocate_watched(uint64_t size, uint64_t alignment);
  /// False if no block starts there. A watched block is not used again until the heap is full.
  bool release(uint64_t address);
  void release_all();

  struct Watched {
    Extent extent;
    bool is_freed = false;
  };
  /// The watched block that an address is in, or just after.
  std::optional<Watched> watched_at(uint64_t address);
  /// Goes up when a watched block is freed.
  [[nodiscard]] uint64_t frees() const { return frees_; }

  [[nodiscard]] uint64_t limit() const { return limit_; }
  /// A lower limit does not take back the memory that the heap already has.
  void set_limit(uint64_t bytes) { limit_ = bytes; }

 private:
  bool grow(uint64_t size);
  void recycle_freed();
  void add_gap(uint64_t address, uint64_t size);
  void remove_gap(uint64_t address, uint64_t size);

  std::atomic<uint64_t> limit_;
  SpinLock lock_;
  uint64_t capacity_ = 0;
  std::deque<KnownMemory> regions_;
  std::unordered_map<uint64_t, uint64_t> blocks_;         ///< from address to size
  std::map<uint64_t, uint64_t> gaps_;                     ///< likewise
  std::set<std::pair<uint64_t, uint64_t>> gaps_by_size_;  ///< size and address
  std::map<uint64_t, Watched> watched_;
  std::vector<std::pair<uint64_t, uint64_t>> freed_;  ///< address and size
  std::atomic<uint64_t> frees_{0};
};

/// What malloc in a kernel draws on. Its limit is cudaLimitMallocHeapSize.
Heap& malloc_heap();

}  // namespace kp::engine
