#pragma once

#include <cstdint>

#include "backends/cpu/engine/core/lane_mask.hpp"

namespace kp::engine {

/// An access: from the top, its time, its kind, its place and its thread. Never 0.
using Stamp = uint64_t;

/// Each granule of memory has a stamp in each of these. Accesses that do not race among themselves
/// keep two, as far apart as they come. Then any other thread is at least as far from one of the
/// two as from the rest.
enum Plane : uint8_t {
  of_writes,
  of_reads,
  of_other_reads,
  of_atomics,
  of_other_atomics,
  plane_count
};

/// A page has the stamps of so many bytes. Its granules are as large as its smallest access so far.
constexpr uint32_t stamp_page_size = 4096;
constexpr uint32_t largest_granule_shift = 4;

/// From the bits in which two threads' numbers differ: 0 for one thread, 1 within a warp, 2 within
/// a block, and else 3.
[[gnu::always_inline]] inline uint32_t thread_distance(uint64_t differing, int64_t block_span) {
  const auto apart = static_cast<int64_t>(differing);
  return static_cast<uint32_t>(apart != 0) + static_cast<uint32_t>(apart >= warp_size) +
         static_cast<uint32_t>(apart >= block_span);
}

/// Evenly spaced slots of one page, for threads in a row. A slot is where a granule's stamps are.
struct StampRun {
  uint32_t slot;
  uint32_t count;
  uint32_t stride;
  Stamp first;
};

/// What plainly happens before a warp's threads: their own accesses, and those before its barriers.
struct Past {
  /// `own` is a stamp of the thread. It holds for 0 too.
  [[nodiscard, gnu::always_inline]] bool holds(Stamp stamp, Stamp own) const {
    const auto apart = static_cast<int64_t>((stamp ^ own) & thread_bits);
    const auto before = [=](Stamp floor) { return static_cast<unsigned>(stamp < floor); };
    return (static_cast<unsigned>(apart == 0) | before(1) |
            (static_cast<unsigned>(apart < warp_size) & before(warp_floor)) |
            (static_cast<unsigned>(apart < block_span) & before(block_floor))) != 0;
  }

  [[nodiscard, gnu::always_inline]] uint32_t distance(Stamp a, Stamp b) const {
    return thread_distance((a ^ b) & thread_bits, block_span);
  }

  Stamp thread_bits;
  int64_t block_span;
  Stamp block_floor;
  Stamp warp_floor;
  Stamp kind_bits;
  bool knows_more;  ///< whether something else may come before it too
};

/// For a plane that is a plain array.
bool are_past(const Stamp* plane, const StampRun& run, const Past& past);
inline void put_run(Stamp* plane, const StampRun& run) {
  const auto [slot, count, stride, first] = run;
  for (size_t i = 0; i < count; ++i) plane[slot + i * stride] = first + i;
}

}  // namespace kp::engine
