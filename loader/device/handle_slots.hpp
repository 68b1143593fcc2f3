#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "support/likely.hpp"
#include "support/spin_lock.hpp"

/// The storage of the handles' table, which a launch reads with no call.
namespace kp::handles {

// A handle is kind (4 bits), generation (30), slot (28). It stays below 2^62, which Ruby holds
// without allocating.
constexpr unsigned slot_bits = 28;
constexpr unsigned generation_bits = 30;
constexpr unsigned kind_shift = slot_bits + generation_bits;
constexpr uint32_t max_slots = 1U << slot_bits;
constexpr uint32_t page_slots = 1U << 12U;

struct Slot {
  UnguardedLock lock;  ///< a fork loses at most a slot that was being filled or emptied
  uint32_t generation = 0;
  std::atomic<uint64_t> handle{0};
  std::atomic<void*> raw{nullptr};
  std::shared_ptr<void> object;
};
using Page = std::array<Slot, page_slots>;

// Never destroyed: finalisers release handles in any order at exit.
[[gnu::visibility("hidden")]] inline std::array<std::atomic<Page*>, max_slots / page_slots> pages;

inline Slot* slot_of(uint64_t handle) {
  const uint64_t index = handle % max_slots;
  Page* page = pages[index / page_slots].load(std::memory_order_acquire);
  return usually(page) ? &(*page)[index % page_slots] : nullptr;
}

}  // namespace kp::handles
