#include "backends/cpu/engine/core/addresses.hpp"

namespace kp::engine {

[[gnu::noinline]] void Addresses::check_exactly(Tile& tile, const Step& step,
                                                const Register& address, bool writes) {
  check(tile, step, address, writes, true);
}

[[gnu::noinline]] Register as_offsets(Tile& tile, uint32_t slot) {
  const Registers::Spread spread(tile, tile.slots[slot], Width::wide);
  const uint64_t origin = Registers::in_lane(tile.slots[slot], Width::wide, tile.active.first());
  const Register offsets{origin, 1, tile.pool.take(false)};
  const uint64_t far = with_simd([&, origin, words = offsets.vector->words<uint32_t>()] {
    uint64_t high = 0;
    each_bit(tile.active.warps(), [&](uint32_t warp) {
      const uint64_t* in = spread.of_warp<uint64_t>(warp);
      uint32_t* out = words + size_t{warp} * warp_size;
      const uint32_t chosen = tile.active[warp];
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) {
        const uint64_t take = 0 - static_cast<uint64_t>((chosen & lanes::bits[lane]) != 0);
        high |= (in[lane] - origin + 0x8000'0000) & take;
        out[lane] = static_cast<uint32_t>(in[lane] - origin);
      }
    });
    return high >> 32U;
  });
  if (far != 0) {
    tile.pool.release(offsets.vector);
    return {};
  }
  if (!tile.is_needed(slot)) tile.write(slot, Registers::shared(offsets), Width::wide);
  return offsets;
}

}  // namespace kp::engine
