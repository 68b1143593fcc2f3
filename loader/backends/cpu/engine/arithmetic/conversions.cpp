// `cvt`.

#include <algorithm>
#include <limits>
#include <utility>

#include "backends/cpu/engine/arithmetic/halves.hpp"
#include "backends/cpu/engine/arithmetic/lowerings.hpp"

namespace kp::engine::arithmetic {
namespace {

template <class Small>
auto extended_small(uint32_t a) {
  constexpr uint32_t spare = 32 - bit_count<Small>;
  return static_cast<std::conditional_t<std::is_signed_v<Small>, int32_t, uint32_t>>(a << spare) >>
         spare;
}

struct Clamp {
  template <class T>
  static T of(T a, T least, T greatest) {
    const T above = a < least ? least : a;
    return above < greatest ? above : greatest;
  }
};

uint64_t greatest_of(Type type) {
  return UINT64_MAX >> (64 - 8 * ptx::size_of(type) + (ptx::is_signed(type) ? 1 : 0));
}
uint64_t least_of(Type type) { return ptx::is_signed(type) ? ~greatest_of(type) : 0; }

/// Rounds toward zero, and saturates. What a NaN gives is the GPU's choice.
template <class To, class From>
auto truncated(From a) {
  using Limits = std::numeric_limits<To>;
  using Result = std::conditional_t<sizeof(To) >= 4, To, decltype(extended_small<int8_t>(0))>;
  constexpr From beyond = static_cast<From>(uint64_t{1} << (Limits::digits - 1)) * 2;
  constexpr auto least = static_cast<From>(Limits::min());
  constexpr bool nan_is_zero = sizeof(To) < 8 && sizeof(From) < 8;
  constexpr auto for_nan = static_cast<To>(nan_is_zero ? 0 : uint64_t{1} << (bit_count<To> - 1));
  const From above = a > least ? a : least;
  const auto inside = static_cast<Result>(above < beyond ? above : 0);
  const Result number = a >= beyond ? Result{Limits::max()} : inside;
  return std::isnan(a) ? Result{for_nan} : number;
}

template <class From>
const Elementwise& truncation(Type to) {
  switch (to) {
    case Type::u8: return vectorised<truncated<uint8_t, From>>;
    case Type::s8: return vectorised<truncated<int8_t, From>>;
    case Type::u16: return vectorised<truncated<uint16_t, From>>;
    case Type::s16: return vectorised<truncated<int16_t, From>>;
    case Type::u32: return vectorised<truncated<uint32_t, From>>;
    case Type::s32: return vectorised<truncated<int32_t, From>>;
    case Type::u64: return vectorised<truncated<uint64_t, From>>;
    case Type::s64: return vectorised<truncated<int64_t, From>>;
    default: throw Unsupported();
  }
}

float with_gpu_nan(float a) { return canonical(a); }
double with_gpu_nan(double a) { return passing_nan(a, a); }

template <class T, Rounding Mode>
T whole_number(T a) {
  if constexpr (Mode == Rounding::nearest) return with_gpu_nan(std::nearbyint(a));
  if constexpr (Mode == Rounding::zero) return with_gpu_nan(std::trunc(a));
  if constexpr (Mode == Rounding::down) return with_gpu_nan(std::floor(a));
  if constexpr (Mode == Rounding::up) return with_gpu_nan(std::ceil(a));
}

template <class T>
const Elementwise& to_whole_number(Rounding rounding) {
  using enum Rounding;
  constexpr std::array all{&vectorised<whole_number<T, nearest>>,
                           &vectorised<whole_number<T, zero>>, &vectorised<whole_number<T, down>>,
                           &vectorised<whole_number<T, up>>};
  return *all[static_cast<size_t>(rounding)];
}

template <class To, class From>
To converted(From a) {
  return static_cast<To>(a);
}

/// Between doubles and halves, a NaN keeps its sign and the top of its fraction.
double half_to_double(uint32_t half) {
  const float number = half_to_float(static_cast<uint16_t>(half));
  const uint64_t nan = uint64_t{half >> 15} << 63 | 0xfffULL << 51 | uint64_t{half & 0x3ff} << 42;
  return std::isnan(number) ? double_of(nan) : number;
}

uint32_t with_nan_of_double(uint32_t half, double source, uint32_t is_bfloat16) {
  const uint64_t bits = bits_of(source);
  const uint64_t rest =
      is_bfloat16 != 0 ? 0x7fc0 | (bits >> 45 & 0x7f) : 0x7e00 | (bits >> 42 & 0x3ff);
  return std::isnan(source) ? static_cast<uint32_t>((bits >> 48 & 0x8000) | rest) : half;
}

float to_flushed_float(double a) {
  return flushed_result(static_cast<float>(a), static_cast<float>(2 * a));
}

float flushed_float(float a) { return canonical(flushed(a)); }

/// An integer as a double: exact, or else rounded to odd.
struct ToOddDouble {
  template <class T>
  static double of(T a) {
    if constexpr (sizeof(T) == 8) {
      constexpr T dropped = 0x7ff;
      const bool fits =
          std::cmp_less(a, int64_t{1} << 53) && std::cmp_greater(a, -(int64_t{1} << 53));
      if (!fits && (a & dropped) != 0) a = (a & ~dropped) | (dropped + 1);
    }
    return static_cast<double>(a);
  }
};

/// Only the addition rounds. A compiler's own sequence may hold only in the default mode.
template <class T>
double long_to_double(T a) {
  const auto upper = static_cast<double>(static_cast<int64_t>(a >> 32));
  const double sum = upper * 0x1p32 + static_cast<double>(static_cast<int64_t>(a & UINT32_MAX));
  return a == 0 ? 0 : sum;
}

/// `bias` is what is added before the last 13 bits go; a tie goes to even if that is 0xfff.
uint32_t to_tf32(float a, uint32_t bias, uint32_t is_finite, uint32_t rectifies) {
  constexpr uint32_t kept = 0xffff'e000;
  const uint32_t bits = bits_of(a);
  const uint32_t nan = bias == 0x1000 ? bits : float_nan;
  const uint32_t number = bits + bias + (bias == 0xfff ? bits >> 13 & 1 : 0);
  const uint32_t result = (std::isnan(a) ? nan : number) & kept;
  if (rectifies != 0 && a <= 0) return 0;
  return is_finite != 0 && !std::isfinite(float_of(result)) ? result - 0x2000 : result;
}

uint32_t packed_integers(int32_t a, int32_t b, uint32_t rest, int32_t signed_bits) {
  const int32_t bits = std::abs(signed_bits % 32);
  const int32_t mask = static_cast<int32_t>((1U << bits) - 1);
  const int32_t least = signed_bits < 0 ? ~(mask >> 1) : 0;
  const auto field = [&](int32_t x) {
    return static_cast<uint32_t>(Clamp::of(x, least, least + mask) & mask);
  };
  return (rest << bits | field(a)) << bits | field(b);
}

void lower_pack(Form& form, Builder& builder) {
  constexpr std::array<int64_t, 8> signed_bits{16, -16, 8, -8, 4, -4, 2, -2};
  const size_t index =
      required(form.take_one_of({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"}));
  const bool has_rest = index >= 2;
  require(form.take("sat") && form.take("s32") && (!has_rest || form.take("b32")));
  const Operands operands(form, builder, has_rest ? 4 : 3);
  operands.give(vectorised<packed_integers>,
                {operands.in(1, Type::s32), operands.in(2, Type::s32),
                 has_rest ? operands.in(3, Type::b32) : builder.constant(0),
                 builder.constant(static_cast<uint64_t>(signed_bits[index]))});
}

/// A conversion of one number, as a chain of steps whose last one writes the output.
class Conversion {
 public:
  Conversion(Form& form, Builder& builder, Type to, Type from)
      : form_(form), builder_(builder), operands_(form, builder, 2), to_(to), from_(from) {}

  void between_integers() {
    if (form_.take("sat")) {
      const uint64_t least = ptx::is_signed(from_) ? least_of(to_) : 0;
      const bool raises = ptx::is_signed(from_) && (least == 0 || least > least_of(from_));
      value_ = builder_.computed(
          by_sign<Clamp>(from_),
          {operands_.extended(1, from_), builder_.constant(raises ? least : least_of(from_)),
           builder_.constant(std::min(greatest_of(to_), greatest_of(from_)))});
    } else if (ptx::size_of(from_) < ptx::size_of(to_) && extension_of(from_) != nullptr) {
      then(*extension_of(from_));
    }
    const Value out = operands_.out();
    if (const Elementwise* extension = extension_of(to_)) return then(*extension), finish();
    if (builder_.width_of(out) != Width::wide) return finish();
    if (is_wide(to_) && is_wide(from_)) return finish();
    builder_.widen(out, as_narrow(settled()), ptx::is_signed(is_wide(to_) ? from_ : to_));
  }

  void from_integer() {
    const Finish wanted = take_finish();
    if (const Elementwise* extension = extension_of(from_)) then(*extension);
    if (to_ == Type::f64 && is_wide(from_)) {
      then(from_ == Type::s64 ? rounded<vectorised<long_to_double<int64_t>>>(wanted.rounding)
                              : rounded<vectorised<long_to_double<uint64_t>>>(wanted.rounding));
    } else if (to_ == Type::f32 && !is_wide(from_) && wanted.rounding == Rounding::nearest) {
      then(from_ == Type::u32 ? vectorised<converted<float, uint32_t>>
                              : vectorised<converted<float, int32_t>>);
      return finish_float(wanted, false);
    } else {
      then(by_sign<ToOddDouble>(from_));
    }
    finish_float(wanted, true);
  }

  void to_integer() {
    form_.take("sat");
    read_float(form_.take("ftz"));
    const Rounding rounding = required(take_whole_rounding());
    if (rounding != Rounding::zero) round_to_whole(rounding);
    then(from_ == Type::f64 ? truncation<double>(to_) : truncation<float>(to_));
    finish();
  }

  void between_floats() {
    const Finish wanted = take_finish();
    if (from_ == Type::f16 && to_ == Type::f64) {
      then(vectorised<half_to_double>);
      return finish_float(wanted, true);
    }
    // A GPU ignores `.ftz` on the way to a half.
    read_float(wanted.flushes && to_ != Type::f16);
    if (const auto rounding = take_whole_rounding()) round_to_whole(*rounding);
    finish_float(wanted, from_ == Type::f64);
  }

 private:
  Finish take_finish() {
    Finish wanted{.flushes = form_.take("ftz"), .saturates = form_.take("sat")};
    wanted.rounding = take_rounding(form_).value_or(Rounding::nearest);
    wanted.rectifies = is_half(to_) && form_.take("relu");
    wanted.is_finite = is_half(to_) && form_.take("satfinite");
    return wanted;
  }

  std::optional<Rounding> take_whole_rounding() {
    const auto index = form_.take_one_of({"rni", "rzi", "rmi", "rpi"});
    return index ? std::optional(static_cast<Rounding>(*index)) : std::nullopt;
  }

  /// Makes the value a float, unless it is a double.
  void read_float(bool flushes) {
    if (is_half(from_)) value_ = unpacked(builder_, value_, from_, false, false);
    if (flushes && from_ != Type::f64) then(vectorised<flushed_float>);
  }

  void round_to_whole(Rounding rounding) {
    then(from_ == Type::f64 ? to_whole_number<double>(rounding) : to_whole_number<float>(rounding));
  }

  void finish_half(Finish wanted, bool is_double) {
    const Value source = settled();
    if (is_double) then(vectorised<rounded_to_odd>);
    wanted.flushes = false;
    if (from_ != Type::f64 || wanted.saturates)
      return pack(builder_, operands_.out(), to_, wanted, settled());
    const Value half = builder_.temporary(Width::narrow);
    pack(builder_, half, to_, wanted, settled());
    operands_.give(lane_by_lane<with_nan_of_double>,
                   {half, source, builder_.constant(is_bfloat(to_) ? 1 : 0)});
  }

  void finish_float(const Finish& wanted, bool is_double) {
    if (is_half(to_)) return finish_half(wanted, is_double);
    if (to_ == Type::f64 && !is_double) then(vectorised<converted<double, float>>);
    if (to_ == Type::f32 && is_double) {
      then(wanted.flushes ? rounded<vectorised<to_flushed_float>>(wanted.rounding)
                          : rounded<vectorised<converted<float, double>>>(wanted.rounding));
    }
    if (wanted.saturates) then(saturation(to_));
    finish();
  }

  Value as_narrow(Value value) {
    if (builder_.width_of(value) == Width::narrow) return value;
    const Value narrow = builder_.temporary(Width::narrow);
    builder_.move(narrow, value);
    return narrow;
  }

  void then(const Elementwise& step) {
    settled();
    pending_ = &step;
  }

  Value settled() {
    if (pending_ != nullptr)
      value_ = builder_.computed(*std::exchange(pending_, nullptr), {value_});
    return value_;
  }

  void finish() {
    if (pending_ == nullptr) return builder_.move(operands_.out(), value_);
    operands_.give(*pending_, {value_});
  }

  Form& form_;
  Builder& builder_;
  Operands operands_;
  Type to_;
  Type from_;
  Value value_ = operands_.in(1, from_);
  const Elementwise* pending_ = nullptr;  ///< the step that is still to be applied to `value_`
};

void lower_to_pair(Form& form, Builder& builder, Type to) {
  const Operands operands(form, builder, 3);
  const Finish finish{.rectifies = form.take("relu"),
                      .is_finite = form.take("satfinite"),
                      .rounding = required(take_rounding(form))};
  pack(builder, operands.out(), to, finish, operands.in(2, Type::f32), operands.in(1, Type::f32));
}

void lower_to_tf32(Form& form, Builder& builder) {
  constexpr std::array<uint32_t, 3> biases{0x1000, 0xfff, 0};
  const Operands operands(form, builder, 2);
  const auto flag = [&](std::string_view name) {
    return builder.constant(form.take(name) ? 1 : 0);
  };
  operands.give(vectorised<to_tf32>,
                {operands.in(1, Type::f32),
                 builder.constant(biases[required(form.take_one_of({"rna", "rn", "rz"}))]),
                 flag("satfinite"), flag("relu")});
}

bool is_convertible(Type type) {
  return ptx::is_signed(type) || ptx::is_unsigned(type) ||
         (ptx::is_float(type) && !is_pair(type) && type != Type::tf32);
}

}  // namespace

const Elementwise* extension_of(Type type) {
  if (!is_integer(type) || ptx::size_of(type) >= 4) return nullptr;
  if (ptx::size_of(type) == 1) {
    return type == Type::s8 ? &vectorised<extended_small<int8_t>>
                            : &vectorised<extended_small<uint8_t>>;
  }
  return type == Type::s16 ? &vectorised<extended_small<int16_t>>
                           : &vectorised<extended_small<uint16_t>>;
}

Value extended(Builder& builder, Value value, Type type) {
  const Elementwise* extension = extension_of(type);
  return extension == nullptr ? value : builder.computed(*extension, {value});
}

void lower_conversion(Form& form, Builder& builder) {
  if (form.take("pack")) return lower_pack(form, builder);
  const Type to = form.take_type();
  const Type from = form.take_type();
  if (from == Type::f32 && is_pair(to)) return lower_to_pair(form, builder, to);
  if (from == Type::f32 && to == Type::tf32) return lower_to_tf32(form, builder);
  require(is_convertible(to) && is_convertible(from));
  Conversion conversion(form, builder, to, from);
  if (is_integer(from))
    return is_integer(to) ? conversion.between_integers() : conversion.from_integer();
  is_integer(to) ? conversion.to_integer() : conversion.between_floats();
}

}  // namespace kp::engine::arithmetic
