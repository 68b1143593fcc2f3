#include "engine/core/registers.hpp"

#include <algorithm>
#include <cstring>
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

using Group = int32_t __attribute__((vector_size(group_size * sizeof(int32_t))));
using UnsignedGroup = uint32_t __attribute__((vector_size(sizeof(Group))));

Summary summary_of(const int32_t* numbers, const LaneMask& mask) {
  return with_simd([&] {
    const int32_t first = numbers[mask.first()];
    Group low = Group{} + first;
    Group high = low;
    Group varying{};
    UnsignedGroup irregular{};
    std::optional<uint32_t> step;
    each_bit(mask.warps(), [&](uint32_t warp) {
      const int32_t* own = numbers + size_t{warp} * warp_size;
      const bool full = mask[warp] == all_bits;
      if (full && !step) step = static_cast<uint32_t>(own[1]) - static_cast<uint32_t>(own[0]);
      const UnsignedGroup offsets = UnsignedGroup{0, 1, 2, 3, 4, 5, 6, 7} * step.value_or(0);
      for (uint32_t lane = 0; lane < warp_size; lane += group_size) {
        Group group;
        std::memcpy(&group, own + lane, sizeof group);
        if (full) {
          irregular |= (offsets + static_cast<uint32_t>(own[lane])) ^
                       __builtin_convertvector(group, UnsignedGroup);
        } else {
          const UnsignedGroup chosen =
              UnsignedGroup{1, 2, 4, 8, 16, 32, 64, 128} & (mask[warp] >> lane);
          group = chosen != 0 ? group : Group{} + first;
        }
        low = group < low ? group : low;
        high = group > high ? group : high;
        varying |= group ^ first;
      }
    });
    Summary all{first, first, 0, static_cast<int32_t>(step.value_or(0)), true};
    uint32_t breaks = 0;
    for (uint32_t lane = 0; lane < group_size; ++lane) {
      all.min = std::min<int32_t>(all.min, low[lane]);
      all.max = std::max<int32_t>(all.max, high[lane]);
      all.varying_bits |= static_cast<uint32_t>(varying[lane]);
      breaks |= irregular[lane];
    }
    // A progression that wraps around has a range of at least this.
    const bool may_wrap = int64_t{all.max} - all.min > std::numeric_limits<int32_t>::max();
    all.is_regular = breaks == 0 && !may_wrap;
    return all;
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
  auto* narrow = reinterpret_cast<uint32_t*>(same_.data());
  const uint64_t base = value.base;
  with_simd([=, this] {
    switch (width) {
      case Width::predicate: narrow[0] = base != 0 ? all_bits : 0; break;
      case Width::narrow: std::fill_n(narrow, warp_size, static_cast<uint32_t>(base)); break;
      case Width::wide: same_.fill(base); break;
    }
  });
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

void Registers::blend(uint32_t slot, const Register& value, Width width) {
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
    return vector.whole = summary_of(vector.words<int32_t>(), all);
  }
  vector.part_of = mask_id;
  return vector.part = summary_of(vector.words<int32_t>(), active);
}

std::optional<Interval> Registers::interval(const Register& value, Width width, bool is_signed,
                                            bool exact) const {
  const bool wide = width == Width::wide;
  Interval range{0, 0, wide ? static_cast<int64_t>(value.base) : static_cast<int32_t>(value.base),
                 wide ? static_cast<int64_t>(value.scale) : static_cast<int32_t>(value.scale)};
  if (value.vector) {
    if (value.vector->is_wide || range.scale != static_cast<int32_t>(range.scale)) return {};
    const Summary& known = summary(*value.vector, exact);
    range.low = range.scale * (range.scale < 0 ? known.max : known.min);
    range.high = range.scale * (range.scale < 0 ? known.min : known.max);
  }
  if (__builtin_add_overflow(range.low, range.base, &range.low) ||
      __builtin_add_overflow(range.high, range.base, &range.high))
    return {};
  if (wide) return is_signed || range.low >= 0 ? std::optional(range) : std::nullopt;
  const int64_t least = is_signed ? int64_t{static_cast<int32_t>(range.low)}
                                  : int64_t{static_cast<uint32_t>(range.low)};
  const int64_t turns = least - range.low;
  range = {least, range.high + turns, range.base + turns, range.scale};
  const int64_t most = is_signed ? int64_t{std::numeric_limits<int32_t>::max()} : int64_t{all_bits};
  return range.high <= most ? std::optional(range) : std::nullopt;
}

void Registers::note_active() {
  uint32_t missing = all.warps() & ~active.warps();
  full_warps = 0;
  each_bit(active.warps(), [&](uint32_t warp) {
    full_warps |= static_cast<uint32_t>(active[warp] == all_bits) << warp;
    missing |= all[warp] & ~active[warp];
  });
  mask_id = missing == 0 ? 0 : ++masks_seen_;
  const bool alone = std::has_single_bit(active.warps()) &&
                     std::has_single_bit(active[lowest_bit(active.warps())]);
  lone = alone ? std::optional(active.first()) : std::nullopt;
}

}  // namespace kp::engine
