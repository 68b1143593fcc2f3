#pragma once

#include "engine/check/instruments.hpp"
#include "engine/check/origins.hpp"
#include "engine/core/addresses.hpp"

namespace kp::engine {

/// What some threads do at one step to one object. Each access is in bounds, and aligned to its
/// size.
struct Accesses {
  /// In the origin's space.
  [[nodiscard]] uint64_t address(uint32_t lane) const {
    return base + static_cast<uint64_t>(scale * indices[lane]);
  }
  [[nodiscard]] uint64_t generic_address(uint32_t lane) const {
    return address(lane) + window_of(origin->space);
  }

  /// Gives `visit` the first lane and the count of each run: lanes in a row of one warp, whose
  /// bytes are in a row too.
  template <class Visit>
  [[gnu::always_inline]] void each_run(Visit visit) const {
    each_bit(lanes->warps(), [&](uint32_t warp) {
      const uint32_t first = warp * warp_size;
      const uint32_t bits = (*lanes)[warp];
      const uint32_t step = bits == all_bits && is_in_groups ? group_size : 1;
      for (uint32_t left = bits; left != 0;) {
        const uint32_t start = lowest_bit(left);
        const uint64_t from = address(first + start);
        uint32_t end = start + step;
        while (end < warp_size && ((left >> end) & 1U) != 0 &&
               address(first + end) == from + uint64_t{end - start} * size)
          end += step;
        visit(first + start, end - start);
        left = end == warp_size ? 0 : left >> end << end;
      }
    });
  }

  const Site* site;
  uint32_t context;  ///< see CheckedLaunch
  Origin* origin;
  const LaneMask* lanes;
  uint32_t size;
  bool writes;
  uint64_t base;
  int64_t scale = 0;
  const int32_t* indices = Addresses::no_indices.data();
  Vector* vector = nullptr;   ///< that has the indices
  bool is_in_groups = false;  ///< whether each group of each full warp is a run
  uint64_t low = 0;           ///< of all their bytes
  uint64_t high = 0;
};

}  // namespace kp::engine
