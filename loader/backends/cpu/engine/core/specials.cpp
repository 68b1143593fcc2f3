// A thread's indices, and the other special registers.
#include <algorithm>
#include <chrono>

#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {

using steps::Special;

Size3 Tile::block_index(uint32_t warp) const {
  return block_of(warp) == 0 ? first_index_ : grid->block_at(first_block_ + block_of(warp));
}

Size3 Tile::thread_index(uint32_t lane) const {
  const Size3& size = grid->launch.block;
  const uint32_t thread = lane % (block_warps * warp_size);
  return {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]};
}

/// `fill` gets each warp's number and its lanes.
template <class Fill>
Register Tile::by_lane(Fill fill) {
  Vector* vector = pool.take(false);
  each_bit(all.warps(), [&](uint32_t warp) {
    fill(warp, vector->words<uint32_t>() + size_t{warp} * warp_size);
  });
  return plain(vector);
}

/// For Special::block_x, it is the block's number in the tile.
Register Tile::lasting(Special which) {
  std::optional<Register>& known = lasting_.at(static_cast<size_t>(which));
  if (known) return shared(*known);
  const Size3& size = grid->launch.block;
  const auto axis = static_cast<size_t>(which);
  if (which <= Special::thread_z && size[axis] == 1) return *(known = Register());
  known = by_lane([&](uint32_t warp, uint32_t* out) {
    if (which == Special::block_x || which == Special::warp) {
      std::fill_n(out, warp_size, which == Special::warp ? warp % block_warps : block_of(warp));
      return;
    }
    Size3 index = thread_index(warp * warp_size);
    for (uint32_t lane = 0; lane < warp_size; ++lane) {
      out[lane] = which == Special::lane ? lane : index[axis];
      for (size_t i = 0; i < 3 && ++index[i] == size[i]; ++i) index[i] = 0;
    }
  });
  known->vector->is_lasting = true;
  return shared(*known);
}

[[gnu::always_inline]] inline Register Tile::special(Special which) {
  const Launch& launch = grid->launch;
  const size_t axis = static_cast<size_t>(which) % 3;
  const auto& known_block = lasting_[static_cast<size_t>(Special::block_x)];
  switch (which) {
    case Special::block_x:
    case Special::block_y:
    case Special::block_z:
      if (blocks > launch.grid[0] - first_index_[0]) {
        return by_lane([&](uint32_t warp, uint32_t* out) {
          std::fill_n(out, warp_size, block_index(warp)[axis]);
        });
      }
      if (blocks == 1 || axis != 0) return {first_index_[axis]};
      return {first_index_[0], 1,
              known_block ? shared(*known_block).vector : lasting(which).vector};
    case Special::threads_x:
    case Special::threads_y:
    case Special::threads_z: return {launch.block[axis]};
    case Special::blocks_x:
    case Special::blocks_y:
    case Special::blocks_z: return {launch.grid[axis]};
    case Special::core: return {core_};
    case Special::cores: return {WorkerPool::cores()};
    case Special::grid_id: return {grid->id};
    case Special::clock:
      return {static_cast<uint64_t>(
          std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count())};
    case Special::grid_barrier: return {grid->barrier_address()};
    case Special::dynamic_shared: return {grid->code.dynamic_shared};
    case Special::dynamic_shared_size: return {launch.shared};
    case Special::total_shared_size: return {grid->shared_end - reserved_shared};
    case Special::parameters: return {grid->parameters.begin};
    case Special::frame: return {frame->local_base};
    case Special::stack_top: return {frame->local_top};
    default: return lasting(which);
  }
}

const Step* steps::special(Tile& tile, const Step* step) {
  tile.write(step->slots[0], tile.special(static_cast<Special>(step->access.size)),
             step->access.narrow_address ? Width::narrow : Width::wide);
  return step + 1;
}

}  // namespace kp::engine
