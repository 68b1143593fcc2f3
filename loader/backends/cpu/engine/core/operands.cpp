#include "backends/cpu/engine/core/operands.hpp"

namespace kp::engine {

void apply_lane_by_lane(const Elementwise& operation, const LaneArrays& arrays) {
  each_bit(arrays.warps, [&](uint32_t warp) {
    uint32_t bits = 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane) {
      std::array<uint64_t, 4> in{};
      for (size_t i = 0; i < operation.arity; ++i) {
        const uint32_t from = warp & arrays.varies[i];
        if (operation.inputs[i] == Width::predicate) {
          in[i] = lanes::Reader<bool>(arrays.in[i], from)[lane] ? 1 : 0;
        } else {
          in[i] = operation.inputs[i] == Width::wide
                      ? lanes::Reader<uint64_t>(arrays.in[i], from)[lane]
                      : lanes::Reader<uint32_t>(arrays.in[i], from)[lane];
        }
      }
      const uint64_t result = operation.one(in[0], in[1], in[2], in[3]);
      const size_t at = size_t{warp} * warp_size + lane;
      if (operation.result == Width::wide) static_cast<uint64_t*>(arrays.out)[at] = result;
      if (operation.result == Width::narrow)
        static_cast<uint32_t*>(arrays.out)[at] = static_cast<uint32_t>(result);
      bits |= static_cast<uint32_t>(result & 1U) << lane;
    }
    if (operation.result == Width::predicate) static_cast<uint32_t*>(arrays.out)[warp] = bits;
  });
}

}  // namespace kp::engine
