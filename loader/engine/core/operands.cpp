#include "engine/core/operands.hpp"

namespace kp::engine {

void Operands::apply_lane_by_lane() const {
  each_bit(arrays_.warps, [&](uint32_t warp) {
    uint32_t bits = 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane) {
      std::array<uint64_t, 4> in{};
      for (size_t i = 0; i < operation_.arity; ++i) {
        const uint32_t from = warp & arrays_.varies[i];
        if (operation_.inputs[i] == Width::predicate) {
          in[i] = lanes::Reader<bool>(arrays_.in[i], from)[lane] ? 1 : 0;
        } else {
          in[i] = operation_.inputs[i] == Width::wide
                      ? lanes::Reader<uint64_t>(arrays_.in[i], from)[lane]
                      : lanes::Reader<uint32_t>(arrays_.in[i], from)[lane];
        }
      }
      const uint64_t result = operation_.one(in[0], in[1], in[2], in[3]);
      const size_t at = size_t{warp} * warp_size + lane;
      if (operation_.result == Width::wide) static_cast<uint64_t*>(arrays_.out)[at] = result;
      if (operation_.result == Width::narrow)
        static_cast<uint32_t*>(arrays_.out)[at] = static_cast<uint32_t>(result);
      bits |= static_cast<uint32_t>(result & 1U) << lane;
    }
    if (operation_.result == Width::predicate) static_cast<uint32_t*>(arrays_.out)[warp] = bits;
  });
}

}  // namespace kp::engine
