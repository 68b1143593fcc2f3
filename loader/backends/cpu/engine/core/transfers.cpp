// The steps that load and store.
#include <atomic>
#include <cstring>

#include "backends/cpu/engine/core/copies.hpp"
#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine::steps {
namespace {

using WindowKind = Memory::Window::Kind;

/// The elements of one thread's access.
template <class T>
struct alignas(32) Elements : std::array<T, 4> {};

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
    for (uint32_t done = 0; done < std::min<size_t>(access.count, 4) * sizeof(T); done += piece) {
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
  for (size_t i = 0; i < std::min<size_t>(access.count, 4); ++i) {
    if constexpr (Writes) {
      copies::at<T>(address + i * sizeof(T)) = elements[i];
    } else {
      elements[i] = copies::at<T>(address + i * sizeof(T));
    }
  }
}

template <class T>
constexpr Width width_for = sizeof(T) == 8 ? Width::wide : Width::narrow;

/// Whether the lanes can be moved in any order, and in pieces.
bool is_bulk(const Addresses& all, const Access& access) {
  return all.is_flat() && (!access.is_volatile || all.window.kind == WindowKind::shared);
}

template <class T, class Word = lanes::Word<T>>
[[gnu::noinline]] void load_each_lane(Tile& tile, const Step& step, const Addresses& all,
                                      const std::array<Word*, 4>& out) {
  const Access& access = step.access;
  if (all.is_local() && sizeof(T) <= 4) {
    for (size_t i = 0; i < access.count; ++i) {
      copies::each_lane(
          tile, all, tile.active.warps(), i * sizeof(T), [&](uint32_t lane, uint64_t at) {
            out[i][lane] = lanes::to_word(*reinterpret_cast<T*>(tile.memory.local_byte(lane, at)));
          });
    }
  } else {
    const Register& pointer = tile.slots[step.slots[access.count]];
    tile.active.each([&](uint32_t lane) {
      const uint64_t address = address_in(pointer, step, lane);
      const auto window = all.window.kind != WindowKind::none
                              ? all.window
                              : tile.memory.checked(lane, access.space, address, access.bytes(),
                                                    access.bytes(), false);
      Elements<T> elements;
      transfer_one<false>(tile, access, window, lane, address, elements);
      for (size_t i = 0; i < access.count; ++i) out[i][lane] = lanes::to_word(elements[i]);
    });
  }
}

template <class T, size_t Count, class Word = lanes::Word<T>>
void load_bulk(Tile& tile, const Addresses& all, const std::array<Word*, 4>& out, size_t count) {
  if constexpr (sizeof(T) == 4 && Count != 1) {
    if (count == 4) copies::load_quads(tile, all, out);
  }
  const uint32_t partial = tile.active.warps() & ~tile.full_warps;
  for (size_t i = 0; i < count; ++i) {
    Word* words = out[i];
    if (sizeof(T) != 4 || count != 4) copies::load_element<T>(tile, all, i * sizeof(T), words);
    if (partial == 0) continue;
    // Idle lanes get zeros, since a subnormal number would slow the later steps.
    each_bit(partial, [&](uint32_t warp) {
      copies::each_group([=](size_t lane) {
        copies::fill_group(words + size_t{warp} * warp_size + lane, Word{0});
      });
    });
    copies::each_lane(tile, all, partial, i * sizeof(T), [=](uint32_t lane, uint64_t address) {
      words[lane] = lanes::to_word(copies::at<T>(address));
    });
  }
}

/// Says whether it has taken the elements from what the tile has read ahead.
template <class T>
bool load_ahead(Tile& tile, const Addresses& all, uint32_t* out) {
  if (all.window.kind != WindowKind::global || all.stride < 8 ||
      tile.full_warps != tile.active.warps())
    return false;
  uint32_t shift = 0;
  Vector* words = tile.read_ahead.find(tile, all, sizeof(T), shift);
  if (!words) return false;
  with_simd([=, in = words->words<uint32_t>(), warps = tile.full_warps] {
    using Extended = std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>;
    constexpr uint32_t unused = 32 - 8 * sizeof(T);
    each_bit(warps, [=](uint32_t warp) {
      const size_t first = size_t{warp} * warp_size;
      KP_INDEPENDENT_LANES
      for (size_t i = 0; i < warp_size; ++i)
        out[first + i] = static_cast<uint32_t>(
            static_cast<Extended>(in[first + i] << (unused - shift)) >> unused);
    });
  });
  return true;
}

/// Unoptimised code keeps pointers and counters in local memory, and those stay one number.
template <class T>
[[gnu::noinline]] void load_local_rows(Tile& tile, const Step& step, uint64_t offset) {
  for (size_t i = 0; i < step.access.count; ++i) {
    Vector* vector = tile.pool.take(sizeof(T) == 8);
    auto* words = vector->words<lanes::Word<T>>();
    const bool is_uniform =
        with_simd([&] { return copies::load_rows<T>(tile, offset + i * sizeof(T), words); });
    const Register value =
        is_uniform ? Register{words[tile.active.first()]} : Registers::plain(vector);
    if (is_uniform) tile.pool.release(vector);
    tile.write(step.slots[i], value, width_for<T>);
  }
}

/// `Count` is 1, or 0 for any.
template <class T, size_t Count, class Word = lanes::Word<T>>
[[gnu::noinline]] void load_vectors(Tile& tile, const Step& step) {
  const Access& access = step.access;
  const size_t count = Count != 0 ? Count : access.count;
  const uint32_t slot = step.slots[count];
  const Addresses all(tile, step, slot, false);
  if (all.is_local() && all.scale == 0) {
    load_local_rows<T>(tile, step, all.start);
    return;
  }
  std::array<Vector*, 4> vectors;
  std::array<Word*, 4> out;
  for (size_t i = 0; i < count; ++i) {
    vectors[i] = tile.pool.take(sizeof(T) == 8);
    out[i] = vectors[i]->words<Word>();
  }
  if constexpr (sizeof(T) < 4 && Count == 1) {
    if (is_bulk(all, access) && load_ahead<T>(tile, all, out[0])) {
      tile.write(step.slots[0], Registers::plain(vectors[0]), Width::narrow);
      return;
    }
  }
  if (is_bulk(all, access)) [[likely]] {
    with_simd(
        [](Tile* own, const Addresses* from, const std::array<Word*, 4>* to, size_t elements) {
          load_bulk<T, Count>(*own, *from, *to, Count != 0 ? Count : elements);
        },
        &tile, &all, &out, count);
  } else {
    load_each_lane<T>(tile, step, all, out);
  }
  if (access.is_volatile) {
    const uint32_t lane = tile.active.first();
    tile.note_poll(address_in(tile.slots[slot], step, lane) * 3 + out[0][lane]);
  }
  for (size_t i = 0; i < count; ++i)
    tile.write(step.slots[i], Registers::plain(vectors[i]), width_for<T>);
}

/// Whether a uniform address is the same bytes for all the active threads.
bool is_common(const Tile& tile, const Memory::Window& window) {
  if (tile.lone || window.kind == WindowKind::global) return true;
  const uint32_t warps = tile.active.warps();
  return window.kind == WindowKind::shared &&
         (tile.blocks == 1 || (warps & ~tile.warps_of(tile.block_of(lowest_bit(warps)))) == 0);
}

/// Says whether all the active threads read the same bytes, which it has then loaded.
template <class T, size_t Count>
[[gnu::noinline]] bool load_once(Tile& tile, const Step& step, const Register& pointer) {
  const Access& access = step.access;
  const uint32_t lane = tile.active.first();
  const uint64_t address = address_in(pointer, step, lane);
  const auto window =
      tile.memory.checked(lane, access.space, address, access.bytes(), access.bytes(), false);
  if (Count == 1 && window.kind == WindowKind::global && !access.is_volatile) {
    tile.write(step.slots[0], {lanes::to_word(copies::at<T>(address))}, width_for<T>);
    return true;
  }
  if (!is_common(tile, window)) return false;
  Elements<T> elements;
  transfer_one<false>(tile, access, window, lane, address, elements);
  if (access.is_volatile) tile.note_poll(address * 3 + static_cast<uint64_t>(elements[0]));
  for (size_t i = 0; i < access.count; ++i)
    tile.write(step.slots[i], {lanes::to_word(elements[i])}, width_for<T>);
  return true;
}

template <class T, size_t Count>
const Step* load_step(Tile& tile, const Step* step) {
  const Register& pointer = tile.slots[step->slots[Count != 0 ? Count : step->access.count]];
  if ((pointer.vector && !tile.lone) || !load_once<T, Count>(tile, *step, pointer))
    load_vectors<T, Count>(tile, *step);
  return step + 1;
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

template <class T, class Word = lanes::Word<T>>
void store_bulk(Tile& tile, const Addresses& all, const Registers::Spread* in, size_t count) {
  const bool are_rows = all.is_local() && all.scale == 0;
  const bool are_quads = all.is_flat() && sizeof(T) == 4 && count == 4;
  if (are_quads) copies::store_quads(tile, all, in);
  for (size_t i = 0; i < count; ++i) {
    const auto element = [&](uint32_t lane) {
      return static_cast<T>(in[i].of_warp<Word>(lane / warp_size)[lane % warp_size]);
    };
    if (are_rows) {
      copies::store_rows<T, Word>(tile, all.start + i * sizeof(T), in[i]);
    } else if (all.is_local()) {
      copies::each_lane(tile, all, tile.active.warps(), i * sizeof(T),
                        [&](uint32_t lane, uint64_t at) {
                          *reinterpret_cast<T*>(tile.memory.local_byte(lane, at)) = element(lane);
                        });
    } else {
      if (!are_quads) copies::store_element<T, Word>(tile, all, i * sizeof(T), in[i]);
      copies::each_lane(tile, all, tile.active.warps() & ~tile.full_warps, i * sizeof(T),
                        [&](uint32_t lane, uint64_t at) { copies::at<T>(at) = element(lane); });
    }
  }
}

template <class T>
[[gnu::noinline]] void store_vectors(Tile& tile, const Step& step) {
  const size_t count = step.access.count;
  const Addresses all(tile, step, step.slots[0], true);
  if (!is_bulk(all, step.access) && !(all.is_local() && (sizeof(T) <= 4 || all.scale == 0))) {
    tile.active.each([&](uint32_t lane) { store_lane<T>(tile, step, lane, all.window); });
    return;
  }
  std::array<Registers::Spread, 4> in;
  for (size_t i = 0; i < count; ++i)
    in[i].set(tile, tile.slots[step.slots[1 + i]], width_for<T>, tile.active.warps());
  with_simd([&] { store_bulk<T>(tile, all, in.data(), count); });
}

template <class T>
const Step* store_step(Tile& tile, const Step* step) {
  if (window_of(step->access.space) == 0) tile.read_ahead.forget();
  if (tile.lone) {
    store_lane<T>(tile, *step, *tile.lone, {});
  } else {
    store_vectors<T>(tile, *step);
  }
  return step + 1;
}

template <class T>
Handler load_of(const Access& access) {
  return access.count == 1 ? load_step<T, 1> : load_step<T, 0>;
}

}  // namespace

Handler load(const Access& access) {
  switch (access.size) {
    case 1: return access.is_signed ? load_of<int8_t>(access) : load_of<uint8_t>(access);
    case 2: return access.is_signed ? load_of<int16_t>(access) : load_of<uint16_t>(access);
    case 4: return load_of<uint32_t>(access);
    default: return load_of<uint64_t>(access);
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
