// The steps that call a WarpFunction.
#include <boost/container/small_vector.hpp>
#include <cstring>

#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {
namespace {

/// Calls `copy` with each piece's place in memory, its offset in the access, and its size.
template <class Copy>
void each_piece(Memory& memory, const Memory::Window& window, uint32_t lane, uint64_t address,
                uint32_t size, Copy copy) {
  address += window.shift;
  if (window.kind != Memory::Window::Kind::local) {
    copy(Memory::at(address + memory.offset_of(window, lane / warp_size)), 0, size);
    return;
  }
  for (uint32_t done = 0; done < size; ++done)
    copy(memory.local_byte(lane, address + done), done, 1);
}

void read_lanes(const Register& value, Width width, uint32_t warp, Warp::Lanes& lanes) {
  with_simd([&, own = value, first = size_t{warp} * warp_size] {
    const uint64_t kept = width == Width::wide ? ~uint64_t{0} : all_bits;
    const auto fill = [&](auto number) {
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) lanes[lane] = number(lane) & kept;
    };
    if (!own.vector) {
      fill([&](size_t /*lane*/) { return own.base; });
    } else if (width == Width::predicate) {
      fill([word = own.vector->words<uint32_t>()[warp]](size_t lane) {
        return (word >> lane) & 1U;
      });
    } else if (own.vector->is_wide) {
      fill([&, in = own.vector->words<uint64_t>() + first](size_t lane) {
        return own.base + own.scale * in[lane];
      });
    } else {
      fill([&, in = own.vector->words<int32_t>() + first](size_t lane) {
        return own.base + own.scale * static_cast<uint64_t>(in[lane]);
      });
    }
  });
}

void write_lanes(Vector& vector, Width width, uint32_t warp, const Warp::Lanes& lanes) {
  with_simd([&, first = size_t{warp} * warp_size] {
    const auto copy = [&]<class Word>(Word* out) {
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) out[lane] = static_cast<Word>(lanes[lane]);
    };
    if (width == Width::wide) {
      copy(vector.words<uint64_t>() + first);
    } else if (width == Width::narrow) {
      copy(vector.words<uint32_t>() + first);
    } else {
      uint32_t word = 0;
      for (size_t lane = 0; lane < warp_size; ++lane)
        word |= lanes[lane] != 0 ? lanes::bits[lane] : 0;
      vector.words<uint32_t>()[warp] = word;
    }
  });
}

}  // namespace

void Warp::read(uint32_t lane, ptx::Space space, uint64_t address, void* to, uint32_t size,
                uint32_t alignment) const {
  lane += index_ * warp_size;
  if (tile_.observer) tile_.observer->accessed(lane, space, address, size, alignment, false);
  each_piece(tile_.memory, tile_.memory.checked(lane, space, address, size, alignment, false), lane,
             address, size, [to](const std::byte* there, uint32_t offset, uint32_t bytes) {
               std::memcpy(static_cast<std::byte*>(to) + offset, there, bytes);
             });
}

void Warp::write(uint32_t lane, ptx::Space space, uint64_t address, const void* from, uint32_t size,
                 uint32_t alignment) const {
  lane += index_ * warp_size;
  if (tile_.observer) tile_.observer->accessed(lane, space, address, size, alignment, true);
  each_piece(tile_.memory, tile_.memory.checked(lane, space, address, size, alignment, true), lane,
             address, size, [from](std::byte* there, uint32_t offset, uint32_t bytes) {
               std::memcpy(there, static_cast<const std::byte*>(from) + offset, bytes);
             });
}

std::byte* Warp::locate(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                        uint32_t alignment, bool writes) const {
  lane += index_ * warp_size;
  if (tile_.observer) tile_.observer->accessed(lane, space, address, size, alignment, writes);
  return Memory::at(tile_.memory.locate(lane, space, address, size, alignment, writes));
}

void Warp::note_completed_phase(uint32_t lane) const {
  if (tile_.observer) tile_.observer->completed_phase(index_ * warp_size + lane);
}

void Warp::note_allocation(uint64_t address, uint64_t size) const {
  if (tile_.observer && address != 0) tile_.observer->allocated(address, size);
}

void Warp::fault(uint32_t lane, Fault::Kind kind, const std::string& text) const {
  throw ThreadFault{index_ * warp_size + lane, kind, text};
}

const Launch& Warp::launch() const { return tile_.grid->launch; }
Size3 Warp::block_index() const { return tile_.block_index(index_); }
Size3 Warp::thread_index(uint32_t lane) const {
  return tile_.thread_index(index_ * warp_size + lane);
}

void Warp::after_grid(std::function<std::optional<Fault>(WorkerPool&)> work) const {
  tile_.grid->afterwards(std::move(work));
}

const Step* steps::each_warp(Tile& tile, const Step* step) {
  const auto& own = step->details<WarpStep>();
  boost::container::small_vector<Warp::Lanes, 24> operands(own.slots.size(),
                                                           boost::container::default_init);
  const std::span<Warp::Lanes> out(operands.data(), own.outputs);
  const std::span<Warp::Lanes> in(operands.data() + own.outputs, operands.size() - own.outputs);
  boost::container::small_vector<Vector*, 8> results;
  for (size_t i = 0; i < own.outputs; ++i)
    results.push_back(tile.pool.take(own.widths[i] == Width::wide));
  tile.read_ahead.forget();
  const uint32_t first = tile.active.first();
  each_bit(tile.active.warps(), [&](uint32_t index) {
    const bool is_first = index == first / warp_size;
    for (size_t i = own.outputs; i < operands.size(); ++i) {
      const Register& value = tile.slots[own.slots[i]];
      if (value.vector || is_first) read_lanes(value, own.widths[i], index, operands[i]);
    }
    if (!out.empty()) std::memset(out.data(), 0, out.size_bytes());
    Warp warp(tile, index, tile.active[index], in, out);
    own.function(warp);
    for (size_t i = 0; i < own.outputs; ++i) write_lanes(*results[i], own.widths[i], index, out[i]);
    if (own.polls && is_first)
      tile.note_poll((in.empty() ? 0 : in[0][first % warp_size] * 3) + out[0][first % warp_size]);
  });
  for (size_t i = 0; i < own.outputs; ++i)
    tile.write(own.slots[i], Registers::plain(results[i]), own.widths[i]);
  return step + 1;
}

}  // namespace kp::engine
