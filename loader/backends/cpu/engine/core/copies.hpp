#pragma once

#include <cstring>

#include "backends/cpu/engine/core/addresses.hpp"

/// The loops that move a register's lanes from and to memory that has been checked.
namespace kp::engine::copies {

template <class T>
[[gnu::always_inline]] inline T& at(uint64_t address) {
  return *reinterpret_cast<T*>(Memory::at(address));
}

template <class T, size_t Count = group_size>
struct Several {
  typedef T Type __attribute__((vector_size(Count * sizeof(T))));  // NOLINT(modernize-use-using)
};

/// Copies a group of numbers, and converts each.
template <class To, class From>
[[gnu::always_inline]] inline void copy_group(To* to, const From* from) {
  typename Several<From>::Type in;
  std::memcpy(&in, from, sizeof in);
  const auto out = __builtin_convertvector(in, typename Several<To>::Type);
  std::memcpy(to, &out, sizeof out);
}

template <class Word>
[[gnu::always_inline]] inline void fill_group(Word* to, Word value) {
  KP_ONE_GROUP
  for (size_t lane = 0; lane < group_size; ++lane) to[lane] = value;
}

/// Calls `visit` with the number and the addresses of each of those warps.
template <class Visit>
[[gnu::always_inline]] inline void each_warp(const Tile& tile, const Addresses& all, uint32_t warps,
                                             uint64_t offset, Visit visit) {
  const uint64_t start = all.start + offset;
  const int64_t scale = all.scale;
  const int32_t* indices = all.indices;
  const uint64_t* shifts = tile.memory.offsets_of(all.window);
  for (; warps != 0; warps &= warps - 1) {
    const size_t warp = lowest_bit(warps);
    visit(warp, WarpAddresses{start + shifts[warp], scale, indices + warp * warp_size});
  }
}

template <class Visit>
[[gnu::always_inline]] inline void each_group(Visit visit) {
  visit(0);
  visit(group_size);
  visit(2 * group_size);
  visit(3 * group_size);
}

/// Calls `visit` with the first lane of each group and its address. All four addresses are found
/// first, since a load may have to wait for the stores before it.
template <class Visit>
[[gnu::always_inline]] inline void each_group_at(const WarpAddresses& addresses, Visit visit) {
  const std::array<uint64_t, 4> firsts{addresses[0], addresses[group_size],
                                       addresses[size_t{2} * group_size],
                                       addresses[size_t{3} * group_size]};
  each_group([&](size_t lane) { visit(lane, firsts[lane / group_size]); });
}

/// The same with each lane, a group at a time.
template <class Address, class Visit>
[[gnu::always_inline]] inline void each_lane_at(Address address_of, Visit visit) {
  for (size_t first = 0; first < warp_size; first += group_size) {
    std::array<uint64_t, group_size> own;
#pragma GCC unroll 8
    for (size_t i = 0; i < group_size; ++i) own[i] = address_of(first + i);
#pragma GCC unroll 8
    for (size_t i = 0; i < group_size; ++i) visit(first + i, own[i]);
  }
}

/// Of the full warps.
template <class T, class Word>
void load_element(const Tile& tile, const Addresses& all, uint64_t offset, Word* words) {
  const auto each = [&](auto visit) { each_warp(tile, all, tile.full_warps, offset, visit); };
  if (all.stride == sizeof(T)) {
    each([=](size_t warp, WarpAddresses from) {
      each_group_at(from, [out = words + warp * warp_size](size_t lane, uint64_t address) {
        copy_group(out + lane, &at<T>(address));
      });
    });
  } else if (all.stride == 0) {
    each([=](size_t warp, WarpAddresses from) {
      each_group_at(from, [out = words + warp * warp_size](size_t lane, uint64_t address) {
        fill_group(out + lane, lanes::to_word(at<T>(address)));
      });
    });
  } else if (all.stride != Addresses::scattered) {
    each([=, stride = static_cast<uint64_t>(all.stride)](size_t warp, WarpAddresses from) {
      each_group([=](size_t first) {
        const uint64_t address = from[first];
#pragma GCC unroll 8
        for (size_t i = 0; i < group_size; ++i)
          words[warp * warp_size + first + i] = lanes::to_word(at<T>(address + i * stride));
      });
    });
  } else if (all.scale == sizeof(T)) {
    each([=](size_t warp, WarpAddresses from) {
      from.scale = sizeof(T);
#pragma GCC unroll 32
      for (size_t lane = 0; lane < warp_size; ++lane)
        words[warp * warp_size + lane] = lanes::to_word(at<T>(from[lane]));
    });
  } else {
    each([=](size_t warp, WarpAddresses from) {
#pragma GCC unroll 32
      for (size_t lane = 0; lane < warp_size; ++lane)
        words[warp * warp_size + lane] = lanes::to_word(at<T>(from[lane]));
    });
  }
}

/// Of the full warps. Where lanes have one address, the last one's value stays.
template <class T, class Word>
void store_element(const Tile& tile, const Addresses& all, uint64_t offset,
                   const Registers::Spread& from) {
  const auto* words = static_cast<const Word*>(from.data);
  const size_t varies = from.varies;
  const auto each = [&](auto visit) { each_warp(tile, all, tile.full_warps, offset, visit); };
  if (T* array = all.as_array<T>(tile)) {
    each_bit(tile.full_warps, [=](size_t warp) {
      each_group([=](size_t lane) {
        copy_group(array + warp * warp_size + lane, words + (warp & varies) * warp_size + lane);
      });
    });
    return;
  }
  if (all.stride == sizeof(T)) {
    each([=](size_t warp, WarpAddresses to) {
      each_group_at(to, [in = words + (warp & varies) * warp_size](size_t lane, uint64_t address) {
        copy_group(&at<T>(address), in + lane);
      });
    });
    return;
  }
  each([=](size_t warp, WarpAddresses to) {
    each_lane_at([=](size_t lane) { return to[lane]; },
                 [in = words + (warp & varies) * warp_size](size_t lane, uint64_t address) {
                   at<T>(address) = static_cast<T>(in[lane]);
                 });
  });
}

using Quad = Several<uint32_t, 4>::Type;

/// Transposes the 4 by 4 words in the lower halves, and those in the upper ones.
[[gnu::always_inline]] inline void transpose(UnsignedGroup& a, UnsignedGroup& b, UnsignedGroup& c,
                                             UnsignedGroup& d) {
  const UnsignedGroup ab = __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
  const UnsignedGroup ba = __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  const UnsignedGroup cd = __builtin_shufflevector(c, d, 0, 8, 1, 9, 4, 12, 5, 13);
  const UnsignedGroup dc = __builtin_shufflevector(c, d, 2, 10, 3, 11, 6, 14, 7, 15);
  a = __builtin_shufflevector(ab, cd, 0, 1, 8, 9, 4, 5, 12, 13);
  b = __builtin_shufflevector(ab, cd, 2, 3, 10, 11, 6, 7, 14, 15);
  c = __builtin_shufflevector(ba, dc, 0, 1, 8, 9, 4, 5, 12, 13);
  d = __builtin_shufflevector(ba, dc, 2, 3, 10, 11, 6, 7, 14, 15);
}

/// A `float4` or the like, for each lane of the full warps.
inline void load_quads(const Tile& tile, const Addresses& all,
                       const std::array<uint32_t*, 4>& out) {
  each_warp(tile, all, tile.full_warps, 0, [&](size_t warp, WarpAddresses from) {
    for (size_t first = 0; first < warp_size; first += group_size) {
      std::array<UnsignedGroup, 4> rows;
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        Quad low;
        Quad high;
        std::memcpy(&low, Memory::at(from[first + i]), sizeof low);
        std::memcpy(&high, Memory::at(from[first + i + 4]), sizeof high);
        rows[i] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
      }
      transpose(rows[0], rows[1], rows[2], rows[3]);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i)
        *reinterpret_cast<UnsignedGroup*>(out[i] + warp * warp_size + first) = rows[i];
    }
  });
}

inline void store_quads(const Tile& tile, const Addresses& all, const Registers::Spread* in) {
  each_warp(tile, all, tile.full_warps, 0, [&](size_t warp, WarpAddresses to) {
    for (size_t first = 0; first < warp_size; first += group_size) {
      std::array<UnsignedGroup, 4> rows;
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        rows[i] = *reinterpret_cast<const UnsignedGroup*>(
            in[i].of_warp<uint32_t>(static_cast<uint32_t>(warp)) + first);
      }
      transpose(rows[0], rows[1], rows[2], rows[3]);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i)
        at<Quad>(to[first + i]) = __builtin_shufflevector(rows[i], rows[i], 0, 1, 2, 3);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i)
        at<Quad>(to[first + i + 4]) = __builtin_shufflevector(rows[i], rows[i], 4, 5, 6, 7);
    }
  });
}

/// Calls `visit` with each active lane of those warps, and its address.
template <class Visit>
[[gnu::always_inline]] inline void each_lane(const Tile& tile, const Addresses& all, uint32_t warps,
                                             uint64_t offset, Visit visit) {
  each_warp(tile, all, warps, offset, [&](size_t warp, WarpAddresses addresses) {
    each_bit(tile.active[static_cast<uint32_t>(warp)], [&](uint32_t bit) {
      visit(static_cast<uint32_t>(warp) * warp_size + bit, addresses[bit]);
    });
  });
}

/// From or to local memory, where all the lanes have one address, and so a row for each word.
/// A load says whether the active lanes have all got the same.
template <class T, class Word>
bool load_rows(Tile& tile, uint64_t offset, Word* out) {
  const uint32_t* low = tile.memory.local_row(offset);
  const uint32_t* high = tile.memory.local_row(offset + sizeof(T) - 1);
  const uint32_t shift = sizeof(T) < 4 ? offset % 4 * 8 : 0;
  const auto element = [=](size_t lane) {
    return lanes::to_word(static_cast<T>(low[lane] >> shift | uint64_t{high[lane]} << 32U));
  };
  const Word first = element(tile.active.first());
  uint32_t varying = 0;
  each_bit(tile.active.warps(), [&](uint32_t warp) {
    const size_t start = size_t{warp} * warp_size;
    const uint32_t chosen = tile.active[warp];
    uint32_t own = 0;
    KP_INDEPENDENT_LANES
    for (size_t i = 0; i < warp_size; ++i) {
      const Word word = out[start + i] = element(start + i);
      own |= lanes::bits[i] & (0U - static_cast<uint32_t>(word != first));
    }
    varying |= own & chosen;
  });
  return varying == 0;
}

template <class T, class Word>
void store_rows(Tile& tile, uint64_t offset, const Registers::Spread& from) {
  const uint32_t shift = sizeof(T) < 4 ? offset % 4 * 8 : 0;
  const uint32_t bits = static_cast<uint32_t>(std::numeric_limits<T>::max()) << shift;
  for (uint32_t done = 0; done < sizeof(T); done += 4) {
    uint32_t* row = tile.memory.local_row(offset + done);
    each_bit(tile.active.warps(), [&](uint32_t warp) {
      const Word* in = from.of_warp<Word>(warp);
      uint32_t* out = row + size_t{warp} * warp_size;
      const uint32_t chosen = tile.active[warp];
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) {
        const uint32_t take = bits & (0 - static_cast<uint32_t>((chosen & lanes::bits[lane]) != 0));
        out[lane] =
            (static_cast<uint32_t>(in[lane] >> (8 * done)) << shift & take) | (out[lane] & ~take);
      }
    });
  }
}

}  // namespace kp::engine::copies
