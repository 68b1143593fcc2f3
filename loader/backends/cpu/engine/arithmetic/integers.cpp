// Arithmetic on integers.

#include <algorithm>
#include <utility>

#include "backends/cpu/engine/arithmetic/lowerings.hpp"

namespace kp::engine::arithmetic {
namespace {

template <class T>
using Unsigned = std::make_unsigned_t<T>;

template <class T>
Unsigned<T> magnitude_of(T a) {
  return std::cmp_less(a, 0) ? 0 - static_cast<Unsigned<T>>(a) : static_cast<Unsigned<T>>(a);
}

struct Absolute {
  template <class T>
  static T of(T a) {
    return magnitude_of(static_cast<std::make_signed_t<T>>(a));
  }
};

struct Least {
  template <class T>
  static T of(T a, T b) {
    return a < b ? a : b;
  }
};

struct Greatest {
  template <class T>
  static T of(T a, T b) {
    return a < b ? b : a;
  }
};

struct AddDistance {
  template <class T>
  static Unsigned<T> of(T a, T b, Unsigned<T> c) {
    return c + static_cast<Unsigned<T>>(Greatest::of(a, b)) -
           static_cast<Unsigned<T>>(Least::of(a, b));
  }
};

struct HighProduct {
  template <class T>
  static T of(T a, T b) {
    using Product =
        std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, Int128, Uint128>,
                           std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
    return static_cast<T>(Product{a} * b >> bit_count<T>);
  }
};

/// `b` is not zero. Doubles divide 32-bit numbers exactly enough, and do so in vectors.
template <class T>
T unsigned_quotient(T a, T b) {
  if constexpr (sizeof(T) == 4) return static_cast<T>(static_cast<double>(a) / b);
  return a / b;
}

template <class T>
Unsigned<T> wrapping_quotient(T a, T b) {
  const Unsigned<T> size = unsigned_quotient(magnitude_of(a), magnitude_of(b) | (b == 0));
  return std::cmp_less(a ^ b, 0) ? 0 - size : size;
}

/// On a GPU, a division by zero gives all ones.
struct IntegerQuotient {
  template <class T>
  static Unsigned<T> of(T a, T b) {
    return wrapping_quotient(a, b) | (0 - Unsigned<T>{b == 0});
  }
};

struct Remainder {
  template <class T>
  static Unsigned<T> of(T a, T b) {
    const auto multiple = wrapping_quotient(a, b) * static_cast<Unsigned<T>>(b);
    return (static_cast<Unsigned<T>>(a) - multiple) | (0 - Unsigned<T>{b == 0});
  }
};

struct Complement {
  template <class T>
  static T of(T a) {
    return ~a;
  }
};

struct SumWithCarry {
  template <class T>
  static T of(T a, T b, uint32_t carry) {
    return a + b + carry;
  }
};

struct CarryOut {
  template <class T>
  static uint32_t of(T a, T b, T sum) {
    return static_cast<uint32_t>(((a & b) | ((a | b) & ~sum)) >> (bit_count<T> - 1));
  }
};

int32_t clamped_to_word(int64_t a) {
  return static_cast<int32_t>(std::clamp<int64_t>(a, INT32_MIN, INT32_MAX));
}
int32_t saturated_sum(int32_t a, int32_t b) { return clamped_to_word(int64_t{a} + b); }
int32_t saturated_difference(int32_t a, int32_t b) { return clamped_to_word(int64_t{a} - b); }

uint32_t high_product16(uint32_t a, uint32_t b) { return a * b >> 16; }

template <class T, int Shift>
T product24(T a, T b) {
  const auto low24 = [](T x) { return static_cast<T>(static_cast<uint32_t>(x) << 8) >> 8; };
  return static_cast<T>(int64_t{low24(a)} * low24(b) >> Shift);
}

/// The parts of `a` meet the lowest bytes of `b`. Bits 0 and 1 of `signs` say which are signed.
template <int Parts>
uint32_t dot_product(uint32_t a, uint32_t b, uint32_t c, uint32_t signs) {
  constexpr uint32_t bits = 32 / Parts;
  const uint32_t a_sign = (signs & 1) << (bits - 1);
  const uint32_t b_sign = (signs & 2) << 6;
#pragma GCC unroll 4
  for (uint32_t part = 0; part < Parts; ++part) {
    const uint32_t x = a >> (bits * part) & ((1U << bits) - 1);
    const uint32_t y = b >> (8 * part) & 0xff;
    c += ((x ^ a_sign) - a_sign) * ((y ^ b_sign) - b_sign);
  }
  return c;
}
uint32_t upper_half(uint32_t a) { return a >> 16; }

/// Adds with the carry flag. A GPU subtracts by adding the complement and a carry of 1, so its flag
/// is set if a subtraction does not borrow.
void add_in_chain(Form& form, Builder& builder, Type type, Value a, Value b, Value carry_in) {
  const Value out = builder.output(form[0]);
  if (!form.take("cc")) return builder.compute(by_width<SumWithCarry>(type), out, {a, b, carry_in});
  const Value sum = builder.computed(by_width<SumWithCarry>(type), {a, b, carry_in});
  builder.compute(by_width<CarryOut>(type), builder.carry(), {a, b, sum});
  builder.move(out, sum);
}

/// Whether it is `addc`, `subc` or `madc`.
bool reads_carry(const Form& form) { return form.name().ends_with('c'); }
bool uses_carry(const Form& form) { return reads_carry(form) || Form(form).take("cc"); }

/// Ends `add`, `mad` or `mad24`, or their forms with a carry.
void give_sum(Form& form, Builder& builder, Type type, Value a, Value b) {
  if (uses_carry(form)) {
    require(ptx::size_of(type) >= 4);
    return add_in_chain(form, builder, type, a, b,
                        reads_carry(form) ? builder.carry() : builder.constant(0));
  }
  if (type == Type::s32 && form.take("sat"))
    return builder.compute(vectorised<saturated_sum>, builder.output(form[0]), {a, b});
  builder.add(builder.output(form[0]), a, b);
}

void lower_add(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  const Operands operands(form, builder, 3);
  give_sum(form, builder, type, operands.in(1, type), operands.in(2, type));
}

void lower_subtract(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  const Operands operands(form, builder, 3);
  const Value a = operands.in(1, type);
  const Value b = operands.in(2, type);
  if (uses_carry(form)) {
    require(ptx::size_of(type) >= 4);
    return add_in_chain(form, builder, type, a, builder.computed(by_width<Complement>(type), {b}),
                        reads_carry(form) ? builder.carry() : builder.constant(1));
  }
  if (type == Type::s32 && form.take("sat"))
    return operands.give(vectorised<saturated_difference>, {a, b});
  if (const auto literal = operands.literal(2))
    return builder.add(operands.out(), a, builder.constant(0 - *literal));
  const Value negative = builder.temporary(width_for(type));
  builder.multiply(negative, b, builder.constant(UINT64_MAX));
  builder.add(operands.out(), a, negative);
}

void lower_negate(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  const Operands operands(form, builder, 2);
  builder.multiply(operands.out(), operands.in(1, type), builder.constant(UINT64_MAX));
}

enum class Part : uint8_t { low, high, whole };

Part take_part(Form& form) {
  return static_cast<Part>(required(form.take_one_of({"lo", "hi", "wide"})));
}

Type type_of_product(Type type, Part part) {
  if (part != Part::whole) return type;
  require(!is_wide(type));
  return static_cast<Type>(static_cast<int>(type) + 1);
}

Value widened_factor(Builder& builder, const Operands& operands, size_t index, Type type) {
  const bool is_signed = ptx::is_signed(type);
  if (const auto literal = operands.literal(index)) {
    const int64_t number = static_cast<int32_t>(*literal);
    return builder.constant(is_signed ? static_cast<uint64_t>(number) : *literal & UINT32_MAX);
  }
  const Value wide = builder.temporary(Width::wide);
  builder.widen(wide, operands.in(index, type), is_signed);
  return wide;
}

/// Multiplies operands 1 and 2.
void multiply_into(Value out, const Form& form, Builder& builder, Type type, Part part) {
  const Operands operands(form, builder, form.operand_count());
  if (form.name().ends_with("24")) {
    require(ptx::size_of(type) == 4 && part != Part::whole);
    const bool is_signed = ptx::is_signed(type);
    const Elementwise& low =
        is_signed ? vectorised<product24<int32_t, 0>> : vectorised<product24<uint32_t, 0>>;
    const Elementwise& high =
        is_signed ? lane_by_lane<product24<int32_t, 16>> : lane_by_lane<product24<uint32_t, 16>>;
    return builder.compute(part == Part::low ? low : high, out,
                           {operands.in(1, type), operands.in(2, type)});
  }
  if (part == Part::low) return builder.multiply(out, operands.in(1, type), operands.in(2, type));
  const bool is_short = ptx::size_of(type) == 2;
  if (part == Part::whole && !is_short) {
    const Value a = widened_factor(builder, operands, 1, type);
    return builder.multiply(out, a, widened_factor(builder, operands, 2, type));
  }
  const Value a = operands.extended(1, type);
  const Value b = operands.extended(2, type);
  if (part == Part::whole) return builder.multiply(out, a, b);
  builder.compute(is_short ? vectorised<high_product16> : by_sign<HighProduct>(type), out, {a, b});
}

void lower_multiply(Form& form, Builder& builder) {
  const Part part = take_part(form);
  const Type type = take_integer(form);
  require(part != Part::whole || !is_wide(type));
  multiply_into(Operands(form, builder, 3).out(), form, builder, type, part);
}

void lower_multiply_add(Form& form, Builder& builder) {
  const Part part = take_part(form);
  const Type type = take_integer(form);
  const Type result = type_of_product(type, part);
  const Operands operands(form, builder, 4);
  const Value product = builder.temporary(width_for(result));
  multiply_into(product, form, builder, type, part);
  give_sum(form, builder, result, product, operands.in(3, result));
}

void lower_dot_product(Form& form, Builder& builder) {
  const bool has_four = form.name() == "dp4a";
  const bool high = !has_four && required(form.take_one_of({"lo", "hi"})) == 1;
  const Type a_type = take_word(form);
  const Type b_type = take_word(form);
  const Operands operands(form, builder, 4);
  Value b = operands.in(2, b_type);
  if (high) b = builder.computed(vectorised<upper_half>, {b});
  const uint32_t signs = (ptx::is_signed(a_type) ? 1U : 0U) | (ptx::is_signed(b_type) ? 2U : 0U);
  operands.give(has_four ? vectorised<dot_product<4>> : vectorised<dot_product<2>>,
                {operands.in(1, a_type), b, operands.in(3, Type::b32), builder.constant(signs)});
}

void lower_absolute(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  require(ptx::is_signed(type));
  apply(form, builder, by_width<Absolute>(type), type);
}

template <class Family>
void lower_by_sign(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  apply(form, builder, by_sign<Family>(type), type);
}

constexpr auto integer_table = std::to_array<NamedLowering>({
    {"add", lower_add},
    {"addc", lower_add},
    {"sub", lower_subtract},
    {"subc", lower_subtract},
    {"neg", lower_negate},
    {"mul", lower_multiply},
    {"mul24", lower_multiply},
    {"mad", lower_multiply_add},
    {"madc", lower_multiply_add},
    {"mad24", lower_multiply_add},
    {"dp2a", lower_dot_product},
    {"dp4a", lower_dot_product},
    {"abs", lower_absolute},
    {"min", lower_by_sign<Least>},
    {"max", lower_by_sign<Greatest>},
    {"sad", lower_by_sign<AddDistance>},
    {"div", lower_by_sign<IntegerQuotient>},
    {"rem", lower_by_sign<Remainder>},
});

}  // namespace

std::span<const NamedLowering> integer_lowerings() { return integer_table; }

}  // namespace kp::engine::arithmetic
