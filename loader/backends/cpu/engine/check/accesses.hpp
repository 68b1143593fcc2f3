#pragma once

#include "backends/cpu/engine/check/instruments.hpp"
#include "backends/cpu/engine/check/origins.hpp"
#include "backends/cpu/engine/core/addresses.hpp"

namespace kp::engine {

/// What some threads do at one step to one object. Each access is in bounds, and aligned to its
/// size.
struct Accesses {
  [[nodiscard]] bool is_shared() const { return origin->space == ptx::Space::shared; }
  [[nodiscard]] bool is_store() const { return site->role == Site::Role::store; }
  /// In the origin's space.
  [[nodiscard]] uint64_t address(uint32_t lane) const {
    return base + static_cast<uint64_t>(scale * indices[lane]);
  }
  [[nodiscard]] uint64_t generic_address(uint32_t lane) const {
    return address(lane) + window_of(origin->space);
  }

  /// Gives `visit` the first lane and the count of each run in a warp: four or more lanes in a row,
  /// whose addresses are `stride` apart.
  template <class Visit>
  [[gnu::always_inline]] void each_long_run(uint32_t warp, Visit visit) const {
    const uint32_t followers = followers_in(warp);
    for (uint32_t left = followers & followers >> 1U & followers >> 2U; left != 0;) {
      const uint32_t second = lowest_bit(left);
      const auto count = static_cast<uint32_t>(std::countr_one(followers >> second));
      visit(warp * warp_size + second - 1, count + 1);
      left &= all_bits << (second + count - 1) << 1U;
    }
  }
  /// A bit for each lane whose address is `stride` past that of the lane before.
  [[nodiscard]] uint32_t followers_in(uint32_t warp) const {
    if (step == 0) return 0;
    return is_linear && (*lanes)[warp] == all_bits ? all_bits << 1U : lanes_with_step(warp, step);
  }
  /// A bit for each lane whose index is that much past the one of the lane before.
  [[nodiscard]] uint32_t lanes_with_step(uint32_t warp, int32_t wanted) const {
    const uint32_t pairs = (*lanes)[warp] & (*lanes)[warp] << 1U;
    if (pairs == 0) return 0;
    const int32_t* own = indices + size_t{warp} * warp_size;
    uint32_t bits = 0;
    constexpr size_t half = warp_size / 2;
    const auto follows = [&](size_t lane) {
      const uint32_t difference =
          static_cast<uint32_t>(own[lane]) - static_cast<uint32_t>(own[lane - 1]);
      return lanes::bits[lane] &
             (0U - static_cast<uint32_t>(difference == static_cast<uint32_t>(wanted)));
    };
    for (size_t lane = 0; lane < half; ++lane) bits |= follows(1 + lane) | follows(half + lane);
    return bits & pairs;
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
  Vector* vector = nullptr;  ///< that has the indices
  uint32_t stride = 0;       ///< in a run: `size`, or a small multiple for the field of a struct
  int32_t step = 0;          ///< the same in indices; 0 if there are no runs
  bool is_linear = false;    ///< whether each full warp is one run
  uint64_t low = 0;          ///< of all their bytes
  uint64_t high = 0;
};

/// Accesses that outlast their step.
class KeptAccesses {
 public:
  KeptAccesses(VectorPool& pool, const Accesses& all)
      : lanes(*all.lanes), all_(all), owner_(all.vector, {&pool}) {
    if (all.vector) ++all.vector->owners;
  }

  [[nodiscard]] Accesses get() const {
    Accesses own = all_;
    own.lanes = &lanes;
    return own;
  }

  LaneMask lanes;

 private:
  struct Release {
    void operator()(Vector* vector) const { pool->release(vector); }
    VectorPool* pool;
  };

  Accesses all_;
  std::unique_ptr<Vector, Release> owner_;
};

}  // namespace kp::engine
