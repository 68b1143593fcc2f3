#pragma once

#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {

void apply_lane_by_lane(const Elementwise& operation, const LaneArrays& arrays);

/// The inputs of an Elementwise, spelt out for some warps.
template <size_t Most = 4>
class Operands {
 public:
  Operands(Tile& tile, const Elementwise& operation, uint32_t warps)
      : tile_(tile), operation_(operation) {
    arrays_.warps = warps;
  }

  [[gnu::always_inline]] void set(size_t index, const Register& value) {
    if (value.vector && Registers::is_plain(value, operation_.inputs[index])) {
      set(index, value.vector->words<uint32_t>());
      return;
    }
    spread_[index].set(tile_, value, operation_.inputs[index], arrays_.warps);
    arrays_.in[index] = spread_[index].data;
    arrays_.varies[index] = spread_[index].varies;
  }

  void set(size_t index, const void* lanes) {
    arrays_.in[index] = lanes;
    arrays_.varies[index] = all_bits;
  }

  [[gnu::always_inline]] void apply(void* out) {
    arrays_.out = out;
    if (operation_.many && has_simd) {
      operation_.many(arrays_);
    } else {
      apply_lane_by_lane(operation_, arrays_);
    }
  }

  [[gnu::always_inline]] Vector* apply() {
    Vector* out = tile_.pool.take(operation_.result == Width::wide);
    apply(out->words<uint32_t>());
    return out;
  }

 private:
  Tile& tile_;
  const Elementwise& operation_;
  LaneArrays arrays_;
  std::array<Registers::Spread, Most> spread_;
};

}  // namespace kp::engine
