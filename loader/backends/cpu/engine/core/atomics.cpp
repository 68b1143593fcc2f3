// The step that changes memory atomically.
#include "backends/cpu/engine/core/copies.hpp"

namespace kp::engine {

const Step* steps::atomic(Tile& tile, const Step* step) {
  const Access& access = step->access;
  const Width width = access.width();
  const Addresses all(tile, *step, step->slots[1], true);
  const Register& pointer = tile.slots[step->slots[1]];
  const Registers::Spread b(tile, tile.slots[step->slots[2]], width);
  const Registers::Spread c(tile, tile.slots[step->slots[3]], width);
  Vector* out = tile.pool.take(width == Width::wide);

  const auto apply = [&](uint32_t warp, const WarpAddresses& addresses, uint32_t lanes,
                         bool is_shared) {
    const size_t words = size_t{warp_size} * (width == Width::wide ? 2 : 1);
    const auto of_warp = [&](const Registers::Spread& spread) {
      return static_cast<const uint32_t*>(spread.data) + (warp & spread.varies) * words;
    };
    step->details<Atomic>().apply({addresses, of_warp(b), of_warp(c),
                                   out->words<uint32_t>() + warp * words, lanes, is_shared});
  };
  if (all.is_flat()) {
    copies::each_warp(tile, all, tile.active.warps(), 0, [&](size_t at, WarpAddresses own) {
      const auto warp = static_cast<uint32_t>(at);
      apply(warp, own, tile.active[warp], all.window.kind == Memory::Window::Kind::shared);
    });
  } else {
    tile.active.each([&](uint32_t lane) {
      const uint64_t address = address_in(pointer, *step, lane);
      const uint64_t there =
          tile.memory.locate(lane, access.space, address, access.size, access.size, true);
      apply(lane / warp_size, {there, 0, Addresses::no_indices.data()}, 1U << (lane % warp_size),
            access.space == ptx::Space::shared || address >= shared_window);
    });
  }
  tile.read_ahead.forget();
  const Register result = Registers::plain(out);
  if (access.is_volatile) {
    const uint32_t lane = tile.active.first();
    tile.note_poll(address_in(pointer, *step, lane) * 3 + Registers::in_lane(result, width, lane));
  }
  tile.write(step->slots[0], result, width);
  return step + 1;
}

}  // namespace kp::engine
