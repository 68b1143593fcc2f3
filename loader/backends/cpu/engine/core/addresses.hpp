#pragma once

#include <boost/noncopyable.hpp>
#include <limits>

#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {

[[gnu::always_inline]] inline uint64_t address_in(const Register& address, const Step& step,
                                                  uint32_t lane) {
  const uint64_t sum =
      Registers::in_lane(address, Width::wide, lane) + static_cast<uint64_t>(step.number);
  return step.access.narrow_address ? static_cast<uint32_t>(sum) : sum;
}

/// A slot's wide vector as 32-bit offsets from one address; with no vector if they are too far
/// apart. The slot gets them too, unless waiting threads need it.
Register as_offsets(Tile& tile, uint32_t slot);

/// A step's addresses in all the active lanes, checked at once. With no window, they are not all in
/// one piece of memory, and each must be checked by itself.
class Addresses : boost::noncopyable {
 public:
  alignas(64) static constexpr std::array<int32_t, max_lanes> no_indices{};
  static constexpr int64_t scattered = std::numeric_limits<int64_t>::min();

  [[gnu::always_inline]] Addresses(Tile& tile, const Step& step, uint32_t slot, bool writes)
      : pool_(tile.pool) {
    const Register* address = &tile.slots[slot];
    if (address->vector && address->vector->is_wide) [[unlikely]] {
      offsets_ = as_offsets(tile, slot);
      if (!offsets_.vector) return;
      address = &offsets_;
    }
    if (!check(tile, step, *address, writes, false) && tile.mask_id != 0) [[unlikely]]
      check_exactly(tile, step, *address, writes);
  }
  ~Addresses() { pool_.release(offsets_.vector); }

  [[nodiscard]] bool is_flat() const {
    return window.kind == Memory::Window::Kind::global ||
           window.kind == Memory::Window::Kind::shared;
  }
  [[nodiscard]] bool is_local() const { return window.kind == Memory::Window::Kind::local; }

  /// Where lane 0 would be, if the full warps' numbers follow one another in memory; else null.
  template <class T>
  [[nodiscard]] T* as_array(const Tile& tile, uint32_t size = sizeof(T)) const {
    if (!is_flat() || !is_linear || stride != size || tile.full_warps == 0) return nullptr;
    if (window.kind == Memory::Window::Kind::shared && tile.blocks > 1) return nullptr;
    const uint32_t lane = lowest_bit(tile.full_warps) * warp_size;
    return reinterpret_cast<T*>(
        Memory::at(start + static_cast<uint64_t>(scale * indices[lane]) - uint64_t{lane} * size));
  }

  Memory::Window window;
  /// A lane's is `start + scale * indices[lane]`, and what the window adds for its warp.
  uint64_t start;
  int64_t scale;
  const int32_t* indices;
  int64_t stride;  ///< in bytes, within each group of each full warp; or `scattered`
  bool is_linear;  ///< whether `stride` holds from group to group too
  Vector* vector;  ///< that has the indices; or null
  uint64_t end;    ///< of the highest access, in its own space

 private:
  [[gnu::always_inline]] bool check(Tile& tile, const Step& step, const Register& address,
                                    bool writes, bool exact) {
    const Access& access = step.access;
    const uint64_t size = access.bytes();
    const Interval range = tile.interval(
        {address.base + static_cast<uint64_t>(step.number), address.scale, address.vector},
        access.narrow_address ? Width::narrow : Width::wide, false, exact);
    if (!range.is_known) return false;
    const auto low = static_cast<uint64_t>(range.low);
    uint64_t low_bits = low;
    if (address.vector) {
      const Summary& summary = tile.summary(*address.vector, exact);
      scale = range.scale;
      indices = address.vector->words<int32_t>();
      stride = summary.is_regular ? summary.step * scale : scattered;
      is_linear = summary.is_linear;
      low_bits |= static_cast<uint64_t>(scale) * (summary.varying_bits & -summary.varying_bits);
    } else {
      indices = no_indices.data();
      scale = stride = 0;
      is_linear = true;
    }
    if ((low_bits & (size - 1)) != 0) return false;
    const auto [kind, is_writable, shift] = tile.memory.window(
        access.space, low, static_cast<uint64_t>(range.high) - low + size, writes);
    vector = address.vector;
    end = static_cast<uint64_t>(range.high) + size;
    window.kind = kind;
    window.is_writable = is_writable;
    window.shift = shift;
    start = static_cast<uint64_t>(range.base) + shift;
    return kind != Memory::Window::Kind::none;
  }
  /// Leaves out the idle lanes, whose addresses may be anything.
  void check_exactly(Tile& tile, const Step& step, const Register& address, bool writes);

  VectorPool& pool_;
  Register offsets_;
};

}  // namespace kp::engine
