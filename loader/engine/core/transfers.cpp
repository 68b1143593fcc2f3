// The steps that load and store.
#include <atomic>
#include <cstring>

#include "engine/core/grid.hpp"
#include "engine/core/tile.hpp"

namespace kp::engine::steps {
namespace {

using WindowKind = Memory::Window::Kind;

template <class T>
[[gnu::always_inline]] inline T read_at(uint64_t address) {
  return *reinterpret_cast<const T*>(Memory::at(address));
}
template <class T>
[[gnu::always_inline]] inline void write_at(uint64_t address, T value) {
  *reinterpret_cast<T*>(Memory::at(address)) = value;
}

/// The elements of one thread's access.
template <class T>
struct alignas(32) Elements : std::array<T, 4> {};

[[gnu::always_inline]] inline uint64_t address_in(const Register& address, const Step& step,
                                                  uint32_t lane) {
  const uint64_t sum =
      Registers::in_lane(address, Width::wide, lane) + static_cast<uint64_t>(step.number);
  return step.access.narrow_address ? static_cast<uint32_t>(sum) : sum;
}

/// Copies in one piece, since another block may use these bytes at the same time.
void copy_whole(void* to, const void* from, uint32_t size) {
  const auto as = [&]<class Word>(Word /*type*/) {
    __atomic_store_n(static_cast<Word*>(to),
                     __atomic_load_n(static_cast<const Word*>(from), __ATOMIC_ACQUIRE),
                     __ATOMIC_RELEASE);
  };
  switch (size) {
    case 1: as(uint8_t{}); break;
    case 2: as(uint16_t{}); break;
    case 4: as(uint32_t{}); break;
    case 8: as(uint64_t{}); break;
    case 16: std::memcpy(to, from, 16); break;
    default: std::memcpy(to, from, size);
  }
}

template <bool Writes, class T>
[[gnu::always_inline]] inline void transfer_one(Tile& tile, const Access& access,
                                                const Memory::Window& window, uint32_t lane,
                                                uint64_t address, Elements<T>& elements) {
  address += window.shift;
  if (window.kind == WindowKind::local) {
    constexpr uint32_t piece = std::min<uint32_t>(sizeof(T), 4);
    for (uint32_t done = 0; done < access.bytes(); done += piece) {
      std::byte* own = reinterpret_cast<std::byte*>(&elements) + done;
      std::byte* there = tile.memory.local_byte(lane, address + done);
      std::memcpy(Writes ? there : own, Writes ? own : there, piece);
    }
    return;
  }
  address += tile.memory.offset_of(window, lane / warp_size);
  if (access.is_volatile) {
    void* there = Memory::at(address);
    copy_whole(Writes ? there : &elements, Writes ? &elements : there, access.bytes());
    return;
  }
  for (size_t i = 0; i < access.count; ++i) {
    if constexpr (Writes) {
      write_at<T>(address + i * sizeof(T), elements[i]);
    } else {
      elements[i] = read_at<T>(address + i * sizeof(T));
    }
  }
}

/// The checked addresses of all the active lanes: `start + scale * indices[lane]`.
struct Addresses {
  [[nodiscard]] uint64_t of(uint64_t origin, size_t lane) const {
    return origin + static_cast<uint64_t>(scale * indices[lane]);
  }

  Memory::Window window;
  uint64_t start = 0;
  int64_t scale = 0;
  const int32_t* indices = nullptr;
  std::optional<int64_t> stride;  ///< in bytes, within each group of each full warp
};

alignas(64) constexpr std::array<int32_t, max_lanes> no_indices{};

/// A wide vector's addresses as 32-bit offsets from one of them. None if they are too far apart.
std::optional<Register> as_offsets(Tile& tile, const Register& address) {
  const Registers::Spread spread(tile, address, Width::wide);
  const uint64_t origin = Registers::in_lane(address, Width::wide, tile.active.first());
  Vector* offsets = tile.pool.take(false);
  const uint64_t far = with_simd([&] {
    uint64_t high = 0;
    each_bit(tile.active.warps(), [&](uint32_t warp) {
      const uint64_t* in = spread.of_warp<uint64_t>(warp);
      uint32_t* out = offsets->words<uint32_t>() + size_t{warp} * warp_size;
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
  if (far == 0) return Register{origin, 1, offsets};
  tile.pool.release(offsets);
  return {};
}

/// Checks all the active lanes at once. With no window, each must be checked by itself.
Addresses check_all(Tile& tile, const Step& step, const Register& address, bool writes) {
  const Access& access = step.access;
  const uint64_t size = access.bytes();
  const Register moved{address.base + static_cast<uint64_t>(step.number), address.scale,
                       address.vector};
  for (const bool exact : {false, true}) {
    const auto range =
        tile.interval(moved, access.narrow_address ? Width::narrow : Width::wide, false, exact);
    if (!range) continue;
    const auto low = static_cast<uint64_t>(range->low);
    Addresses all{tile.memory.window(access.space, low,
                                     static_cast<uint64_t>(range->high) - low + size, writes)};
    if (all.window.kind == WindowKind::none) continue;
    uint64_t low_bits = low;
    all.start = static_cast<uint64_t>(range->base) + all.window.shift;
    all.indices = no_indices.data();
    all.stride = 0;
    if (address.vector) {
      const Summary& summary = tile.summary(*address.vector, exact);
      all.scale = range->scale;
      all.indices = address.vector->words<int32_t>();
      all.stride = summary.is_regular ? std::optional(summary.step * all.scale) : std::nullopt;
      low_bits |= static_cast<uint64_t>(all.scale) * (summary.varying_bits & -summary.varying_bits);
    }
    if ((low_bits & (size - 1)) == 0) return all;
  }
  return {};
}

/// Owns the offsets of a step's addresses, where the register itself does not have them.
class CheckedAddresses : public Addresses {
 public:
  CheckedAddresses(Tile& tile, const Step& step, uint32_t slot, bool writes) : pool_(tile.pool) {
    Register& address = tile.slots[slot];
    std::optional<Register> offsets;
    if (address.vector && address.vector->is_wide) {
      offsets = as_offsets(tile, address);
      if (!offsets) return;
      if (!tile.is_needed(slot)) tile.write(slot, Registers::shared(*offsets), Width::wide);
      owned_ = offsets->vector;
    }
    static_cast<Addresses&>(*this) = check_all(tile, step, offsets.value_or(address), writes);
    if (step.access.is_volatile && window.kind == WindowKind::global) window = {};
  }
  CheckedAddresses(const CheckedAddresses&) = delete;
  CheckedAddresses& operator=(const CheckedAddresses&) = delete;
  ~CheckedAddresses() { pool_.release(owned_); }

  [[nodiscard]] bool is_flat() const {
    return window.kind == WindowKind::global || window.kind == WindowKind::shared;
  }
  /// Whether they are whole rows of local memory.
  [[nodiscard]] bool are_rows(size_t size) const {
    return window.kind == WindowKind::local && scale == 0 && size >= 4;
  }

 private:
  VectorPool& pool_;
  Vector* owned_ = nullptr;
};

template <class T, class Word = lanes::Word<T>>
[[gnu::always_inline]] inline void load_warp(Word* out, const Addresses& all, uint64_t origin,
                                             size_t first) {
  if (!all.stride) {
#pragma GCC unroll 8
    for (size_t lane = first; lane < first + warp_size; ++lane)
      out[lane] = static_cast<Word>(read_at<T>(all.of(origin, lane)));
    return;
  }
  const auto by_groups = [&](auto stride) {
    for (size_t group = first; group < first + warp_size; group += group_size) {
      const uint64_t from = all.of(origin, group);
      KP_INDEPENDENT_LANES
      for (size_t i = 0; i < group_size; ++i)
        out[group + i] = static_cast<Word>(read_at<T>(from + i * stride));
    }
  };
  if (*all.stride == sizeof(T)) {
    by_groups(std::integral_constant<size_t, sizeof(T)>());
  } else if (*all.stride == 0) {
    by_groups(std::integral_constant<size_t, 0>());
  } else {
    by_groups(static_cast<size_t>(*all.stride));
  }
}

template <class T, class Word = lanes::Word<T>>
void load_flat(Tile& tile, const Addresses& given, const std::array<Word*, 4>& out, size_t count) {
  with_simd([&] {
    const Addresses all = given;
    each_bit(tile.active.warps(), [&](uint32_t warp) {
      const size_t first = size_t{warp} * warp_size;
      const uint32_t chosen = tile.active[warp];
      uint64_t origin = all.start + tile.memory.offset_of(all.window, warp);
      for (size_t i = 0; i < count; ++i, origin += sizeof(T)) {
        Word* words = out[i];
        if (chosen == all_bits) {
          load_warp<T>(words, all, origin, first);
          continue;
        }
        std::fill_n(words + first, warp_size, 0);
        each_bit(chosen, [&](uint32_t bit) {
          words[first + bit] = static_cast<Word>(read_at<T>(all.of(origin, first + bit)));
        });
      }
    });
  });
}

template <class Word>
void load_rows(Tile& tile, uint64_t offset, Word* out) {
  const uint32_t* low = tile.memory.local_row(offset);
  const uint32_t* high = tile.memory.local_row(offset + sizeof(Word) - 4);
  with_simd([=, warps = tile.active.warps()] {
    each_bit(warps, [=](uint32_t warp) {
      const size_t first = size_t{warp} * warp_size;
      KP_INDEPENDENT_LANES
      for (size_t i = 0; i < warp_size; ++i)
        out[first + i] = static_cast<Word>(low[first + i] | uint64_t{high[first + i]} << 32U);
    });
  });
}

template <class T>
constexpr Width width_for = sizeof(T) == 8 ? Width::wide : Width::narrow;

template <class T, class Word = lanes::Word<T>>
[[gnu::noinline]] void load_vectors(Tile& tile, const Step& step) {
  const Access& access = step.access;
  const uint32_t slot = step.slots[access.count];
  const CheckedAddresses all(tile, step, slot, false);
  std::array<Vector*, 4> vectors{};
  std::array<Word*, 4> out{};
  for (size_t i = 0; i < access.count; ++i) {
    vectors[i] = tile.pool.take(sizeof(T) == 8);
    out[i] = vectors[i]->words<Word>();
  }
  if (all.is_flat()) {
    load_flat<T>(tile, all, out, access.count);
  } else if (all.are_rows(sizeof(T))) {
    for (size_t i = 0; i < access.count; ++i) load_rows(tile, all.start + i * sizeof(T), out[i]);
  } else {
    const Register pointer = tile.slots[slot];
    tile.active.each([&](uint32_t lane) {
      const uint64_t address = address_in(pointer, step, lane);
      const auto window = all.window.kind != WindowKind::none
                              ? all.window
                              : tile.memory.checked(lane, access.space, address, access.bytes(),
                                                    access.bytes(), false);
      Elements<T> elements;
      transfer_one<false>(tile, access, window, lane, address, elements);
      for (size_t i = 0; i < access.count; ++i) out[i][lane] = static_cast<Word>(elements[i]);
    });
  }
  if (access.is_volatile) {
    const uint32_t lane = tile.active.first();
    tile.note_poll(address_in(tile.slots[slot], step, lane) * 3 + out[0][lane]);
  }
  for (size_t i = 0; i < access.count; ++i)
    tile.write(step.slots[i], Registers::plain(vectors[i]), width_for<T>);
}

/// Whether a uniform address is the same bytes for all the active threads.
bool is_common(const Tile& tile, const Memory::Window& window) {
  if (tile.lone || window.kind == WindowKind::global) return true;
  const uint32_t warps = tile.active.warps();
  return window.kind == WindowKind::shared &&
         (tile.blocks == 1 || (warps & ~tile.warps_of(tile.block_of(lowest_bit(warps)))) == 0);
}

template <class T>
const Step* load_step(Tile& tile, const Step* step) {
  const Access& access = step->access;
  const Register& pointer = tile.slots[step->slots[access.count]];
  if (!pointer.vector || tile.lone) {
    const uint32_t lane = tile.active.first();
    const uint64_t address = address_in(pointer, *step, lane);
    const auto window =
        tile.memory.checked(lane, access.space, address, access.bytes(), access.bytes(), false);
    if (is_common(tile, window)) {
      Elements<T> elements;
      transfer_one<false>(tile, access, window, lane, address, elements);
      if (access.is_volatile) tile.note_poll(address * 3 + static_cast<uint64_t>(elements[0]));
      for (size_t i = 0; i < access.count; ++i)
        tile.write(step->slots[i], {static_cast<lanes::Word<T>>(elements[i])}, width_for<T>);
      return step + 1;
    }
  }
  load_vectors<T>(tile, *step);
  return step + 1;
}

template <class T, class Word = lanes::Word<T>>
[[gnu::always_inline]] inline void store_warp(const Word* in, const Addresses& all, uint64_t origin,
                                              size_t first) {
  if (all.stride == int64_t{sizeof(T)}) {
    for (size_t group = 0; group < warp_size; group += group_size) {
      const uint64_t to = all.of(origin, first + group);
      KP_INDEPENDENT_LANES
      for (size_t i = 0; i < group_size; ++i)
        write_at(to + i * sizeof(T), static_cast<T>(in[group + i]));
    }
    return;
  }
#pragma GCC unroll 8
  for (size_t lane = 0; lane < warp_size; ++lane)
    write_at(all.of(origin, first + lane), static_cast<T>(in[lane]));
}

using Spreads = std::array<Registers::Spread, 4>;

template <class T, class Word = lanes::Word<T>>
void store_flat(Tile& tile, const Addresses& given, const Spreads& in, size_t count) {
  with_simd([&] {
    const Addresses all = given;
    each_bit(tile.active.warps(), [&](uint32_t warp) {
      const size_t first = size_t{warp} * warp_size;
      const uint32_t chosen = tile.active[warp];
      uint64_t origin = all.start + tile.memory.offset_of(all.window, warp);
      for (size_t i = 0; i < count; ++i, origin += sizeof(T)) {
        const Word* words = in[i].template of_warp<Word>(warp);
        if (chosen == all_bits) {
          store_warp<T>(words, all, origin, first);
          continue;
        }
        each_bit(chosen, [&](uint32_t bit) {
          write_at(all.of(origin, first + bit), static_cast<T>(words[bit]));
        });
      }
    });
  });
}

template <class Word>
void store_rows(Tile& tile, uint64_t offset, const Registers::Spread& from) {
  for (uint32_t done = 0; done < sizeof(Word); done += 4) {
    with_simd([&, row = tile.memory.local_row(offset + done)] {
      each_bit(tile.active.warps(), [&](uint32_t warp) {
        const Word* in = from.of_warp<Word>(warp);
        uint32_t* out = row + size_t{warp} * warp_size;
        const uint32_t chosen = tile.active[warp];
        KP_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warp_size; ++lane) {
          const uint32_t take = 0 - static_cast<uint32_t>((chosen & lanes::bits[lane]) != 0);
          out[lane] = (static_cast<uint32_t>(in[lane] >> (8 * done)) & take) | (out[lane] & ~take);
        }
      });
    });
  }
}

template <class T>
[[gnu::always_inline]] inline void store_lane(Tile& tile, const Step& step, uint32_t lane,
                                              Memory::Window window) {
  const Access& access = step.access;
  const uint64_t address = address_in(tile.slots[step.slots[0]], step, lane);
  if (window.kind == WindowKind::none)
    window = tile.memory.checked(lane, access.space, address, access.bytes(), access.bytes(), true);
  Elements<T> elements;
  for (size_t i = 0; i < access.count; ++i) {
    elements[i] =
        static_cast<T>(Registers::in_lane(tile.slots[step.slots[1 + i]], width_for<T>, lane));
  }
  transfer_one<true>(tile, access, window, lane, address, elements);
}

template <class T>
[[gnu::noinline]] void store_vectors(Tile& tile, const Step& step) {
  const size_t count = step.access.count;
  const CheckedAddresses all(tile, step, step.slots[0], true);
  if (!all.is_flat() && !all.are_rows(sizeof(T))) {
    tile.active.each([&](uint32_t lane) { store_lane<T>(tile, step, lane, all.window); });
    return;
  }
  Spreads in;
  for (size_t i = 0; i < count; ++i)
    in[i].set(tile, tile.slots[step.slots[1 + i]], width_for<T>, tile.active.warps());
  if (all.is_flat()) {
    store_flat<T>(tile, all, in, count);
    return;
  }
  for (size_t i = 0; i < count; ++i)
    store_rows<lanes::Word<T>>(tile, all.start + i * sizeof(T), in[i]);
}

template <class T>
const Step* store_step(Tile& tile, const Step* step) {
  if (tile.lone) {
    store_lane<T>(tile, *step, *tile.lone, {});
  } else {
    store_vectors<T>(tile, *step);
  }
  return step + 1;
}

}  // namespace

Handler load(const Access& access) {
  switch (access.size) {
    case 1: return access.is_signed ? load_step<int8_t> : load_step<uint8_t>;
    case 2: return access.is_signed ? load_step<int16_t> : load_step<uint16_t>;
    case 4: return load_step<uint32_t>;
    default: return load_step<uint64_t>;
  }
}

Handler store(const Access& access) {
  switch (access.size) {
    case 1: return store_step<uint8_t>;
    case 2: return store_step<uint16_t>;
    case 4: return store_step<uint32_t>;
    default: return store_step<uint64_t>;
  }
}

const Step* parameter(Tile& tile, const Step* step) {
  const uint64_t address = tile.grid->parameters.begin + static_cast<uint64_t>(step->number);
  const Access& access = step->access;
  uint64_t value = 0;
  std::memcpy(&value, Memory::at(address), sizeof value);
  const uint32_t unused = 64 - 8U * access.size;
  value <<= unused;
  value = access.is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value) >> unused)
                           : value >> unused;
  tile.write(step->slots[0], {value}, access.width());
  return step + 1;
}

const Step* fence(Tile& tile, const Step* step) {
  // ThreadSanitizer knows no fences, and this orders as much.
  tile.note_poll(tile.grid->fences.fetch_add(1));
  return step + 1;
}

}  // namespace kp::engine::steps
