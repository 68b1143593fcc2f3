#pragma once

#include "backends/cpu/engine/check/accesses.hpp"

/// The values of a store that has yet to be done.
namespace kp::engine {

/// Whether memory already has what the lane stores to so many bytes at that address.
bool stores_the_same(Tile& tile, const Accesses& all, uint32_t lane, uint64_t address,
                     uint32_t size);

/// Stores a run's values before their step does, since memory must have a value when a second store
/// is compared with it. A strong store is left to its step, which must come after its release.
void store_early(Tile& tile, const Accesses& all, uint32_t first, uint32_t count);
/// For a lane of a plain store to global memory.
[[gnu::always_inline]] inline void store_one_early(Tile& tile, const Accesses& all, uint32_t lane) {
  const Access& access = all.site->inner.access;
  if (access.count != 1 || access.size != sizeof(uint32_t)) return store_early(tile, all, lane, 1);
  *reinterpret_cast<uint32_t*>(Memory::at(all.address(lane))) = static_cast<uint32_t>(
      Registers::in_lane(tile.slots[all.site->input(1)], Width::narrow, lane));
}

}  // namespace kp::engine
