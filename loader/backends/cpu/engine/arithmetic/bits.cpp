// Shifts, fields of bits, and counts of bits.

#include <algorithm>
#include <utility>

#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/arithmetic/lowerings.hpp"

namespace kp::engine::arithmetic {
namespace {

struct ShiftLeft {
  template <class T>
  static T of(T a, uint32_t by) {
    const T count = by;
    return count < bit_count<T> ? a << count : 0;
  }
};

struct ShiftRight {
  template <class T>
  static T of(T a, uint32_t by) {
    const std::make_unsigned_t<T> count = by;
    if constexpr (std::is_signed_v<T>) return a >> (by < bit_count<T> ? count : bit_count<T> - 1);
    return count < bit_count<T> ? a >> count : 0;
  }
};

template <class T>
T lowest_bits(uint32_t count) {
  return ~ShiftLeft::of(~T{0}, count);
}

template <bool Clamps>
uint32_t count_up_to_32(uint32_t count) {
  return Clamps ? std::min(count, 32U) : count & 31;
}

template <bool Clamps>
uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t by) {
  const uint32_t count = count_up_to_32<Clamps>(by);
  return ShiftLeft::of(high, count) | ShiftRight::of(low, 32 - count);
}

template <bool Clamps>
uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t by) {
  const uint32_t count = count_up_to_32<Clamps>(by);
  return ShiftLeft::of(high, 32 - count) | ShiftRight::of(low, count);
}

/// The lowest `length` bits, extended as T is.
template <class T>
T extended_bits(T a, uint32_t length) {
  const uint32_t spare = bit_count<T> - std::min(length, bit_count<T>);
  const auto top = ShiftLeft::of(static_cast<std::make_unsigned_t<T>>(a), spare);
  return ShiftRight::of(static_cast<T>(top), spare);
}

/// Of a field's start or length, a GPU reads only the lowest byte, unless the type has 64 bits.
template <class T>
constexpr uint32_t position_mask = sizeof(T) == 4 ? 0xff : UINT32_MAX;

struct ExtractField {
  template <class T>
  static T of(T a, uint32_t start, uint32_t length) {
    return extended_bits(ShiftRight::of(a, start & position_mask<T>), length & position_mask<T>);
  }
};

struct InsertField {
  template <class T>
  static T of(T field, T into, uint32_t start, uint32_t length) {
    const T mask =
        ShiftLeft::of(lowest_bits<T>(length & position_mask<T>), start & position_mask<T>);
    return (into & ~mask) | (ShiftLeft::of(field, start & position_mask<T>) & mask);
  }
};

template <class T, bool Clamps>
T resized(T a, uint32_t length) {
  return extended_bits(a, count_up_to_32<Clamps>(length));
}

template <bool Clamps>
uint32_t field_mask(uint32_t start, uint32_t length) {
  return ShiftLeft::of(lowest_bits<uint32_t>(count_up_to_32<Clamps>(length)),
                       count_up_to_32<Clamps>(start));
}

/// AVX2 cannot count bits, so these two do it in ways that vectorise.
struct CountOnes {
  template <class T>
  static uint32_t of(T a) {
    if constexpr (sizeof(T) == 8) return static_cast<uint32_t>(std::popcount(a));
    const T pairs = a - (a >> 1 & 0x5555'5555);
    const T nibbles = (pairs & 0x3333'3333) + (pairs >> 2 & 0x3333'3333);
    const T bytes = (nibbles + (nibbles >> 4)) & 0x0f0f'0f0f;
    const T halves = bytes + (bytes >> 8);
    return static_cast<uint32_t>((halves + (halves >> 16)) & 0xff);
  }
};

struct CountLeadingZeros {
  template <class T>
  static uint32_t of(T a) {
    if constexpr (sizeof(T) == 8) return static_cast<uint32_t>(std::countl_zero(a));
    // The exponent of a float. With no two ones in a row, rounding cannot raise it.
    const auto sparse = static_cast<int32_t>(a & ~(a >> 1));
    const uint32_t zeros = 127 + 31 - (bits_of(static_cast<float>(sparse)) >> 23);
    return sparse < 0 ? 0 : std::min(zeros, 32U);
  }
};

struct FindHighest {
  template <class T>
  static uint32_t of(T a, uint32_t as_shift) {
    const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
    const uint32_t zeros = CountLeadingZeros::of(bits);
    const uint32_t found = as_shift != 0 ? zeros : bit_count<T> - 1 - zeros;
    return bits == 0 ? UINT32_MAX : found;
  }
};

struct Reverse {
  template <class T>
  static T of(T a) {
    T mask = ~T{0};
#pragma GCC unroll 6
    for (uint32_t by = bit_count<T> / 2; by > 0; by /= 2) {
      mask ^= mask << by;
      a = (a >> by & mask) | (a << by & ~mask);
    }
    return a;
  }
};

uint32_t find_nth_one(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return (ShiftRight::of(mask, base) & 1) != 0 ? base : UINT32_MAX;
  const int32_t step = offset > 0 ? 1 : -1;
  for (uint32_t at = base; at < 32; at += static_cast<uint32_t>(step)) {
    if ((mask >> at & 1) != 0) offset -= step;
    if (offset == 0) return at;
  }
  return UINT32_MAX;
}

/// Each 4 bits of `selectors` choose a byte of `a` and `b`, or that byte's sign.
uint32_t permuted(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
#pragma GCC unroll 4
  for (uint32_t index = 0; index < 4; ++index) {
    const uint32_t selector = selectors >> (4 * index);
    const uint32_t byte = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3));
    result |= (((selector & 8) != 0 ? 0 - (byte >> 7 & 1) : byte) & 0xff) << (8 * index);
  }
  return result;
}

uint32_t selectors_in_mode(uint32_t choice, uint64_t all) {
  return static_cast<uint32_t>(all >> (16 * (choice & 3)));
}

void lower_shift_left(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  const Operands operands(form, builder, 3);
  const Value a = operands.in(1, type);
  if (const auto by = operands.literal(2)) {
    const uint64_t factor = ShiftLeft::of(uint64_t{1}, static_cast<uint32_t>(*by));
    return builder.multiply(operands.out(), a, builder.constant(factor));
  }
  operands.give(by_width<ShiftLeft>(type), {a, operands.in(2, Type::u32)});
}

void lower_shift_right(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  const Operands operands(form, builder, 3);
  operands.give(by_sign<ShiftRight>(type), {operands.extended(1, type), operands.in(2, Type::u32)});
}

bool take_clamp(Form& form) { return required(form.take_one_of({"wrap", "clamp"})) == 1; }

void lower_funnel_shift(Form& form, Builder& builder) {
  const bool left = required(form.take_one_of({"l", "r"})) == 0;
  const Elementwise& wrapping =
      left ? vectorised<funnel_left<false>> : vectorised<funnel_right<false>>;
  const Elementwise& clamping =
      left ? vectorised<funnel_left<true>> : vectorised<funnel_right<true>>;
  apply(form, builder, take_clamp(form) ? clamping : wrapping, take_word(form));
}

Type take_long_or_word(Form& form) {
  const Type type = take_integer(form);
  require(ptx::size_of(type) >= 4);
  return type;
}

void lower_extract(Form& form, Builder& builder) {
  const Type type = take_long_or_word(form);
  const Operands operands(form, builder, 4);
  operands.give(by_sign<ExtractField>(type),
                {operands.in(1, type), operands.in(2, Type::u32), operands.in(3, Type::u32)});
}

void lower_insert(Form& form, Builder& builder) {
  const Type type = take_long_or_word(form);
  const Operands operands(form, builder, 5);
  operands.give(by_width<InsertField>(type),
                {operands.in(1, type), operands.in(2, type), operands.in(3, Type::u32),
                 operands.in(4, Type::u32)});
}

template <class T>
const Elementwise& resizing(bool clamps) {
  return clamps ? lane_by_lane<resized<T, true>> : lane_by_lane<resized<T, false>>;
}

void lower_resize(Form& form, Builder& builder) {
  const bool clamps = take_clamp(form);
  const Type type = take_word(form);
  apply(form, builder,
        ptx::is_signed(type) ? resizing<int32_t>(clamps) : resizing<uint32_t>(clamps), type);
}

void lower_mask(Form& form, Builder& builder) {
  apply(form, builder,
        take_clamp(form) ? vectorised<field_mask<true>> : lane_by_lane<field_mask<false>>,
        take_word(form));
}

template <class Family>
void lower_by_width(Form& form, Builder& builder) {
  const Type type = take_long_or_word(form);
  apply(form, builder, by_width<Family>(type), type);
}

void lower_find_highest(Form& form, Builder& builder) {
  const Type type = take_long_or_word(form);
  const Operands operands(form, builder, 2);
  operands.give(by_sign<FindHighest>(type),
                {operands.in(1, type), builder.constant(form.take("shiftamt") ? 1 : 0)});
}

void lower_find_nth(Form& form, Builder& builder) {
  apply(form, builder, lane_by_lane<find_nth_one>, take_word(form));
}

void lower_permute(Form& form, Builder& builder) {
  // Each mode has four sets of selectors, the first of which is lowest.
  constexpr std::array<uint64_t, 6> modes{0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                          0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                          0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Type type = take_word(form);
  const Operands operands(form, builder, 4);
  Value selectors = operands.in(3, type);
  if (const auto mode = form.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selectors = builder.computed(lane_by_lane<selectors_in_mode>,
                                 {selectors, builder.constant(modes[*mode])});
  }
  operands.give(vectorised<permuted>, {operands.in(1, type), operands.in(2, type), selectors});
}

constexpr auto bit_table = std::to_array<NamedLowering>({
    {"shl", lower_shift_left},
    {"shr", lower_shift_right},
    {"shf", lower_funnel_shift},
    {"bfe", lower_extract},
    {"bfi", lower_insert},
    {"szext", lower_resize},
    {"bmsk", lower_mask},
    {"popc", lower_by_width<CountOnes>},
    {"clz", lower_by_width<CountLeadingZeros>},
    {"brev", lower_by_width<Reverse>},
    {"bfind", lower_find_highest},
    {"fns", lower_find_nth},
    {"prmt", lower_permute},
});

}  // namespace

std::span<const NamedLowering> bit_lowerings() { return bit_table; }

}  // namespace kp::engine::arithmetic
