#include "backends/cpu/engine/core/memory.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/core/tile.hpp"
#include "support/system_memory.hpp"
#include "support/worker_pool.hpp"

namespace kp::engine {
namespace {

std::string bytes_text(uint64_t count) {
  return fmt::format("{} byte{}", count, count == 1 ? "" : "s");
}

}  // namespace

void Memory::prepare(Tile& tile, uint32_t lanes) {
  tile_ = &tile;
  lanes_ = lanes;
  // An endless recursion fills the stacks of all the cores at once.
  static const uint64_t core_share = system_memory().total / 4 / WorkerPool::cores();
  stack_room_ = std::min<uint64_t>(stack_limit, core_share / lanes);
  recent_ = {};
  const Grid& grid = *tile.grid;
  shared_extent_ = {grid.code.uses_reserved_shared ? 0 : reserved_shared, grid.shared_end};
  const size_t lines =
      (shared_extent_.end - shared_extent_.begin + sizeof(Line) - 1) / sizeof(Line);
  shared_.resize(lines * grid.tile_blocks);
  shared_shift_ = reinterpret_cast<uint64_t>(shared_.data()) - shared_extent_.begin;
  for (uint32_t warp = 0; warp < max_warps; ++warp)
    block_offsets_[warp] = tile.block_of(warp) * lines * sizeof(Line);
}

void Memory::clear_reserved() {
  for (uint32_t block = 0; block < tile_->blocks; ++block) {
    std::fill_n(at(shared_shift_ + block_offsets_[size_t{block} * tile_->block_warps]),
                reserved_shared, std::byte{0});
  }
}

void Memory::trim() {
  constexpr size_t kept_local_words = size_t{1} << 18U;
  if (local_.size() > kept_local_words) local_ = std::vector<uint32_t>();
}

Memory::Window Memory::local(uint64_t address, uint64_t size, uint64_t start) const {
  if (!Extent{0, tile_->frame->local_top}.holds(address - start, size)) return {};
  return {Window::Kind::local, true, 0 - start};
}

Memory::Window Memory::look_up(uint64_t address, uint64_t size, bool writes) {
  const auto found = tile_->grid->find_memory(address, size, writes);
  if (!found) return {};
  recent_[oldest_++ % recent_.size()] = *found;
  return {Window::Kind::global, found->writable, 0};
}

uint64_t Memory::locate(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                        uint32_t alignment, bool writes) {
  const Window found = checked(lane, space, address, size, alignment, writes);
  if (found.kind == Window::Kind::local) {
    throw ThreadFault{lane, Fault::Kind::illegal_address,
                      "it gives local memory to an instruction that needs shared or global memory"};
  }
  return address + found.shift + offset_of(found, lane / warp_size);
}

void Memory::reserve_local(const Frame& frame, uint32_t lane) {
  if (uint64_t{frame.local_top} + frame.register_bytes > stack_room_) {
    throw ThreadFault{lane, Fault::Kind::stack_overflow,
                      fmt::format("its stack overflows the limit of {} KiB", stack_room_ / 1024)};
  }
  const size_t words = (size_t{frame.local_top} + 3) / 4 * lanes_;
  if (words > local_.size()) local_.resize(words);
}

void Memory::copy_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes) {
  if (tile_->observer) tile_->observer->copied_local(to, from, size, lanes);
  for (uint32_t done = 0; done < size; done += 4) {
    uint32_t* out = local_row(to + done);
    const uint32_t* in = local_row(from + done);
    each_bit(lanes.warps(), [&](uint32_t warp) {
      const size_t first = size_t{warp} * warp_size;
      if (lanes[warp] == all_bits) {
        std::copy_n(in + first, warp_size, out + first);
      } else {
        each_bit(lanes[warp], [&](uint32_t bit) { out[first + bit] = in[first + bit]; });
      }
    });
  }
}

std::string Memory::whereabouts(ptx::Space space, uint64_t address, uint32_t size) const {
  const auto is_in = [&](ptx::Space wanted, uint64_t start) {
    if (space != ptx::Space::generic || address - start + window_size >= 2 * window_size)
      return space == wanted;
    address -= start;
    return true;
  };
  if (is_in(ptx::Space::shared, shared_window)) {
    const bool has_dynamic = tile_->grid->launch.shared > 0;
    return fmt::format("at offset {} of shared memory, of which its block has {}{}",
                       static_cast<int32_t>(address - reserved_shared),
                       bytes_text(shared_extent_.end - reserved_shared),
                       has_dynamic ? "" : ". The launch asks for no dynamic shared memory");
  }
  if (is_in(ptx::Space::local, local_window)) {
    return fmt::format("at offset {} of local memory, of which it has {}",
                       static_cast<int64_t>(address), bytes_text(tile_->frame->local_top));
  }
  constexpr uint64_t near = 1 << 20U;
  if (address < near) return fmt::format("at {:#x}, through a null pointer", address);
  if (tile_->grid->find_memory(address, size, false))
    return fmt::format("at {:#x}, which is read-only", address);
  const auto nearest = nearest_known(address);
  if (!nearest || address + near < nearest->begin || address > nearest->end + near)
    return fmt::format("at {:#x}, outside all memory that it may use", address);
  return fmt::format(
      "at {:#x}, outside all memory that it may use: offset {} from an allocation of {}", address,
      static_cast<int64_t>(address - nearest->begin), bytes_text(nearest->end - nearest->begin));
}

void Memory::refuse(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                    uint32_t alignment, bool writes) {
  const std::string action = fmt::format("it {} {}", writes ? "writes" : "reads", bytes_text(size));
  if (window(space, address, size, writes).kind == Window::Kind::none) {
    throw ThreadFault{lane, Fault::Kind::illegal_address,
                      fmt::format("{} {}", action, whereabouts(space, address, size))};
  }
  throw ThreadFault{lane, Fault::Kind::misaligned_address,
                    fmt::format("{} at {:#x}, which is misaligned: it is no multiple of {}", action,
                                address, alignment)};
}

const Step* steps::allocate_local(Tile& tile, const Step* step) {
  uint64_t size = 0;
  tile.active.each([&](uint32_t lane) {
    size = std::max(size, Registers::in_lane(tile.slots[step->slots[1]], Width::wide, lane));
  });
  const auto alignment = static_cast<uint32_t>(step->number);
  Frame& frame = *tile.frame;
  const uint32_t start = aligned(frame.local_top, alignment);
  frame.local_top = start + static_cast<uint32_t>(std::min<uint64_t>(size, Memory::stack_limit));
  tile.memory.reserve_local(frame, tile.active.first());
  tile.write(step->slots[0], {start}, Width::wide);
  return step + 1;
}

/// The top is the frame's, so it stays while other threads of the frame may need what is below it.
const Step* steps::restore_stack(Tile& tile, const Step* step) {
  const Register& top = tile.slots[step->slots[0]];
  Frame& frame = *tile.frame;
  if (frame.waiting.empty() && !top.vector && top.base <= frame.local_top &&
      top.base >= frame.local_base + frame.routine->local_bytes)
    frame.local_top = static_cast<uint32_t>(top.base);
  return step + 1;
}

}  // namespace kp::engine
