#include "backends/cpu/engine/core/registers.hpp"

#include <algorithm>
#include <limits>

namespace kp::engine {
namespace {

template <class Word, class Number>
[[gnu::always_inline]] inline void fill_warps(Vector& out, uint32_t warps, Number number) {
  Word* words = out.words<Word>();
  each_bit(warps, [&](uint32_t warp) {
    const size_t first = size_t{warp} * warp_size;
    KP_INDEPENDENT_LANES
    for (size_t lane = 0; lane < warp_size; ++lane)
      words[first + lane] = static_cast<Word>(number(first + lane));
  });
}

template <class Word, class From>
void spell_out(Vector& out, const Register& value, uint32_t warps) {
  const auto base = static_cast<Word>(value.base);
  const auto scale = static_cast<Word>(value.scale);
  const From* from = value.vector ? value.vector->words<From>() : nullptr;
  with_simd([=, &out] {
    if (!from) {
      fill_warps<Word>(out, warps, [=](size_t /*lane*/) { return base; });
    } else if (scale == 1) {
      fill_warps<Word>(out, warps, [=](size_t at) { return base + static_cast<Word>(from[at]); });
    } else {
      fill_warps<Word>(out, warps,
                       [=](size_t at) { return base + scale * static_cast<Word>(from[at]); });
    }
  });
}

template <class Word>
void merge_lanes(Vector& into, const Registers::Spread& from, const LaneMask& mask) {
  with_simd([&] {
    each_bit(mask.warps(), [&](uint32_t warp) {
      const uint32_t chosen = mask[warp];
      const Word* in = from.of_warp<Word>(warp);
      Word* out = into.words<Word>() + size_t{warp} * warp_size;
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) {
        const Word take = Word{0} - static_cast<Word>((chosen & lanes::bits[lane]) != 0);
        out[lane] = (in[lane] & take) | (out[lane] & ~take);
      }
    });
  });
}

/// Finds whether the numbers of those warps go up by one step, in 32 bits.
[[gnu::always_inline]] inline void find_pattern(const uint32_t* numbers, uint32_t warps,
                                                Summary& all) {
  const uint32_t first = warps != 0 ? lowest_bit(warps) * warp_size : 0;
  const uint32_t step = numbers[first + 1] - numbers[first];
  all.step = static_cast<int32_t>(step);
  all.is_regular = all.is_linear = false;
  // A progression that wraps around has a range of at least this.
  if (int64_t{all.max} - all.min > std::numeric_limits<int32_t>::max()) return;
  if (numbers[first + group_size - 1] - numbers[first] != (group_size - 1) * step) return;
  const UnsignedGroup offsets = UnsignedGroup{0, 1, 2, 3, 4, 5, 6, 7} * step;
  const uint32_t origin = numbers[first] - first * step;
  UnsignedGroup breaks{};
  uint32_t gaps = 0;
  each_bit(warps, [&](uint32_t warp) {
#pragma GCC unroll 4
    for (uint32_t group = 0; group < warp_size; group += group_size) {
      const uint32_t lane = warp * warp_size + group;
      breaks |= (offsets + numbers[lane]) ^ *reinterpret_cast<const UnsignedGroup*>(numbers + lane);
      gaps |= numbers[lane] ^ (origin + lane * step);
    }
  });
  uint32_t any = 0;
  for (uint32_t lane = 0; lane < group_size; ++lane) any |= breaks[lane];
  all.is_regular = any == 0;
  all.is_linear = (any | gaps) == 0;
}

void summarise_lanes(const int32_t* numbers, const LaneMask& mask, Summary& all) {
  with_simd([numbers, &mask, &all] {
    const int32_t first = numbers[mask.first()];
    const Group firsts = Group{} + first;
    Group low = firsts;
    Group high = firsts;
    Group varying{};
    uint32_t full = 0;
    const auto count_in = [&](const Group& group) {
      low = group < low ? group : low;
      high = group > high ? group : high;
      varying |= group ^ firsts;
    };
    each_bit(mask.warps(), [&](uint32_t warp) {
      const auto* own = reinterpret_cast<const Group*>(numbers + size_t{warp} * warp_size);
      if (mask[warp] == all_bits) {
        full |= 1U << warp;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < warp_size / group_size; ++i) count_in(own[i]);
        return;
      }
      for (uint32_t i = 0; i < warp_size / group_size; ++i) {
        const UnsignedGroup chosen =
            UnsignedGroup{1, 2, 4, 8, 16, 32, 64, 128} & (mask[warp] >> (i * group_size));
        count_in(chosen != 0 ? own[i] : firsts);
      }
    });
    const auto fold = [&](auto other) {
      Group others;
      other(others, low);
      low = others < low ? others : low;
      other(others, high);
      high = others > high ? others : high;
      other(others, varying);
      varying |= others;
    };
    fold([](Group& to, const Group& x) {
      to = __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
    });
    fold([](Group& to, const Group& x) {
      to = __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5);
    });
    fold([](Group& to, const Group& x) {
      to = __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6);
    });
    all.min = low[0];
    all.max = high[0];
    all.varying_bits = static_cast<uint32_t>(varying[0]);
    find_pattern(reinterpret_cast<const uint32_t*>(numbers), full, all);
  });
}

}  // namespace

void Registers::Spread::set(Registers& registers, const Register& value, Width width,
                            uint32_t warps) {
  if (value.vector) {
    pool_ = &registers.pool;
    if (!is_plain(value, width)) made = registers.spelt_out(value, width, warps);
    data = (made ? made : value.vector)->words<uint32_t>();
    varies = all_bits;
    return;
  }
  data = same_.data();
  varies = 0;
  const uint64_t pair = repeated(value.base, width);
  if (width == Width::predicate) {
    same_[0] = pair;
    return;
  }
  with_simd(
      [](uint64_t* words, uint64_t word, size_t halves) {
        for (; halves > 0; --halves, words += warp_size / 2) {
          KP_INDEPENDENT_LANES
          for (size_t i = 0; i < warp_size / 2; ++i) words[i] = word;
        }
      },
      same_.data(), pair, size_t{width == Width::wide ? 2U : 1U});
}

Vector* Registers::spelt_out(const Register& value, Width width, uint32_t warps) {
  Vector* out = pool.take(width == Width::wide);
  if (width == Width::predicate) {
    auto* words = out->words<uint32_t>();
    if (value.vector) {
      std::copy_n(value.vector->words<uint32_t>(), max_warps, words);
    } else {
      std::fill_n(words, max_warps, value.base != 0 ? all_bits : 0);
    }
  } else if (width == Width::narrow) {
    spell_out<uint32_t, uint32_t>(*out, value, warps);
  } else if (value.vector && value.vector->is_wide) {
    spell_out<uint64_t, uint64_t>(*out, value, warps);
  } else {
    spell_out<uint64_t, int32_t>(*out, value, warps);
  }
  return out;
}

void Registers::blend(uint32_t slot, uint64_t base, uint64_t scale, Vector* vector, Width width) {
  const Register value{base, scale, vector};
  Register& own = slots[slot];
  if (own != value) {
    if (!own.vector || own.vector->owners > 1 || !is_plain(own, width)) {
      Vector* copy = spelt_out(own, width, all.warps());
      pool.release(own.vector);
      own = plain(copy);
    }
    Vector& into = *own.vector;
    into.has_whole = false;
    into.part_of = 0;
    if (width == Width::predicate) {
      const Spread from(*this, value, width);
      each_bit(active.warps(), [&](uint32_t warp) {
        uint32_t& word = into.words<uint32_t>()[warp];
        word = (word & ~active[warp]) | (from.bits_of_warp(warp) & active[warp]);
      });
    } else if (lone && width == Width::wide) {
      into.words<uint64_t>()[*lone] = in_lane(value, width, *lone);
    } else if (lone) {
      into.words<uint32_t>()[*lone] = static_cast<uint32_t>(in_lane(value, width, *lone));
    } else if (width == Width::wide) {
      merge_lanes<uint64_t>(into, Spread(*this, value, width), active);
    } else {
      merge_lanes<uint32_t>(into, Spread(*this, value, width), active);
    }
  }
  pool.release(value.vector);
}

const Summary& Registers::summarise(Vector& vector, bool exact) const {
  if (mask_id == 0 || (vector.is_lasting && !exact)) {
    vector.has_whole = true;
    summarise_lanes(vector.words<int32_t>(), all, vector.whole);
    return vector.whole;
  }
  vector.part_of = mask_id;
  summarise_lanes(vector.words<int32_t>(), active, vector.part);
  return vector.part;
}

void Registers::note_active() {
  full_warps = active.full_warps();
  mask_id = all.is_within(active) ? 0 : ++masks_seen_;
  const bool alone = std::has_single_bit(active.warps()) &&
                     std::has_single_bit(active[lowest_bit(active.warps())]);
  lone = alone ? std::optional(active.first()) : std::nullopt;
}

}  // namespace kp::engine
