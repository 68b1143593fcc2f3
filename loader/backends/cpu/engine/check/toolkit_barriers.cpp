#include "backends/cpu/engine/check/toolkit_barriers.hpp"

#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

uint32_t* words_at(Tile& tile, uint32_t lane, uint64_t address, uint32_t size) {
  return reinterpret_cast<uint32_t*>(
      Memory::at(tile.memory.locate(lane, ptx::Space::generic, address, size, size, false)));
}

}  // namespace

uint32_t* phase_word_of(Tile& tile, const Site& site, uint32_t lane, uint64_t address) {
  if (address == tile.grid->arrivals_address())
    return reinterpret_cast<uint32_t*>(Memory::at(address));
  if (!site.may_arrive ||
      static_cast<uint32_t>(Registers::in_lane(tile.slots[site.input(1)], Width::wide, lane)) != 0)
    return nullptr;
  // cuda::barrier counts arrivals in its high half, and its low half is 2^31 less those expected.
  constexpr uint32_t most_expected = 1U << 24U;
  uint32_t* halves = words_at(tile, lane, address, sizeof(uint64_t));
  const uint32_t expected = (1U << 31U) - std::atomic_ref(halves[0]).load();
  return expected <= most_expected ? &halves[1] : nullptr;
}

std::optional<GroupBarrier> GroupBarrier::at(Tile& tile, uint32_t lane, uint64_t address) {
  constexpr uint64_t group_sizes = 5;  // 2 to 32 warps
  const uint64_t word = (address - shared_window) / sizeof(uint32_t);
  if (word >= group_sizes) return std::nullopt;
  const uint32_t warp = lane / warp_size % tile.block_warps;
  const uint32_t bits = *words_at(tile, lane, address, sizeof(uint32_t));
  return GroupBarrier{word * max_warps + (warp >> (word + 1)), ((bits >> warp) & 1U) != 0};
}

}  // namespace kp::engine
