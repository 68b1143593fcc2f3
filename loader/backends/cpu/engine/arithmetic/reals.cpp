// Arithmetic on floats, doubles, halves and bfloat16.

#include "backends/cpu/engine/arithmetic/approximations.hpp"
#include "backends/cpu/engine/arithmetic/halves.hpp"
#include "backends/cpu/engine/arithmetic/lowerings.hpp"
#include "backends/cpu/engine/arithmetic/products.hpp"
#include "backends/cpu/engine/arithmetic/x86.hpp"

namespace kp::engine::arithmetic {
namespace {

/// `Family::of_floats` with a GPU's NaN, and also with `.ftz`.
template <class Family, class = decltype(+Family::of_floats)>
struct OnFloats;
template <class Family, class... Inputs>
struct OnFloats<Family, float (*)(Inputs...)> {
  static float plain(Inputs... in) { return canonical(Family::of_floats(in...)); }

  static float flushing(Inputs... in) {
    const float result = Family::of_floats(flushed(in)...);
    if constexpr (requires { Family::doubled(in...); })
      return canonical(flushed_result(result, Family::doubled(flushed(in)...)));
    return canonical(flushed(result));
  }
};

template <class Family>
const Elementwise& on_floats(bool flushes) {
  return flushes ? vectorised<OnFloats<Family>::flushing> : vectorised<OnFloats<Family>::plain>;
}

/// The family of a function that only floats have.
template <auto Function>
struct Only {
  static constexpr auto of_floats = Function;
};

struct Sum {
  static float of_floats(float a, float b) { return a + b; }
  static double of_doubles(double a, double b) { return passing_nan(a + b, b, a); }
};

struct Difference {
  static float of_floats(float a, float b) { return a - b; }
  static double of_doubles(double a, double b) { return passing_nan(a - b, b, a); }
};

struct Product {
  static float of_floats(float a, float b) { return a * b; }
  static float doubled(float a, float b) { return 2 * a * b; }
  static double of_doubles(double a, double b) { return passing_nan(a * b, b, a); }
};

struct Fused {
  static float of_floats(float a, float b, float c) { return std::fma(a, b, c); }
  static float doubled(float a, float b, float c) { return std::fma(2 * a, b, 2 * c); }
  static double of_doubles(double a, double b, double c) {
    return passing_nan(std::fma(a, b, c), b, c, a);
  }
};

struct Quotient {
  static float of_floats(float a, float b) { return a / b; }
  static float doubled(float a, float b) { return 2 * a / b; }
  static double of_doubles(double a, double b) { return passing_nan(a / b, a, b); }
};

struct Reciprocal {
  static float of_floats(float a) { return 1 / a; }
  static float doubled(float a) { return 2 / a; }
  static double of_doubles(double a) { return passing_nan(1 / a, a); }
};

struct Root {
  static float of_floats(float a) { return std::sqrt(a); }
  static double of_doubles(double a) { return passing_nan(std::sqrt(a), a); }
};

struct ReciprocalRoot {
  static float of_floats(float a) { return 1 / std::sqrt(a); }
  static double of_doubles(double a) { return passing_nan(1 / std::sqrt(a), a); }
};

struct Magnitude {
  static float of_floats(float a) { return std::abs(a); }
  static double of_doubles(double a) { return passing_nan(std::abs(a), a); }
};

struct Negative {
  static float of_floats(float a) { return -a; }
  static double of_doubles(double a) { return passing_nan(-a, a); }
};

/// A NaN gives way to a number, and -0 is less than +0.
template <bool Greater>
struct Extreme {
  template <class T>
  static T of(T a, T b) {
    const T tie = std::bit_cast<T>(Greater ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b));
    const T other = (Greater ? b > a : b < a) ? b : a;
    const T number = a == b ? tie : other;
    return std::isnan(a) ? b : number;
  }
  static float of_floats(float a, float b) { return of(a, b); }
  static double of_doubles(double a, double b) { return passing_nan(of(a, b), b); }
  static float keeping_nan(float a, float b) {
    return std::isunordered(a, b) ? float_of(float_nan) : of(a, b);
  }
};

/// `Wide` holds the product exactly: a float for halves, and a double for bfloat16.
template <class Wide>
float fused_to_odd(float a, float b, float c) {
  const Wide product = Wide{a} * b;
  const Wide sum = product + c;
  const Wide from_c = sum - product;
  const Wide error = (product - (sum - from_c)) + (c - from_c);
  const auto toward_zero = bits_of(sum) - (error * sum < 0 ? 1U : 0U);
  const auto odd = std::bit_cast<Wide>(toward_zero | (std::abs(error) > 0 ? 1U : 0U));
  if constexpr (std::is_same_v<Wide, float>) return odd;
  return rounded_to_odd(odd);
}

/// The reciprocal of a divisor above 2^126 is flushed, whatever the mode.
struct QuickQuotient : Quotient {
  static float of_floats(float a, float b) {
    return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
  }
};

/// `.approx.ftz.f64` reads and writes only the upper 32 bits.
template <class Family>
double on_upper_word(double a) {
  const auto cut = [](double x) {
    const uint64_t bits = bits_of(x);
    return double_of(bits & (std::abs(x) < 0x1p-1022 ? 1ULL << 63 : 0xffff'ffff'0000'0000));
  };
  const double result = Family::of_doubles(cut(a));
  return std::isnan(result) ? double_of(uint64_t{float_nan} << 32) : cut(result);
}

struct CopySign {
  template <class T>
  static T of(T sign, T size) {
    constexpr T top = T{1} << (bit_count<T> - 1);
    return (sign & top) | (size & ~top);
  }
};

/// The type and the modifiers that most of these instructions have.
struct RealForm {
  explicit RealForm(Form& form) : type(form.take_type()) {
    require(ptx::is_float(type) && type != Type::tf32);
    if (type == Type::f64) return;
    finish.flushes = form.take("ftz");
    finish.saturates = form.take("sat");
    finish.rectifies = is_half(type) && !finish.saturates && form.take("relu");
  }

  [[nodiscard]] bool flushes_floats() const { return finish.flushes && type == Type::f32; }

  Type type;
  Finish finish;
};

/// `operation` is on doubles if the type is, and otherwise on floats.
void apply(const Form& form, Builder& builder, const Elementwise& operation, const RealForm& real) {
  const Operands operands(form, builder, operation.arity + 1U);
  const auto compute_into = [&](Value out, bool upper) {
    std::array<Value, 3> in{};
    for (size_t index = 0; index < operation.arity; ++index) {
      in[index] = operands.in(index + 1, real.type);
      if (is_half(real.type))
        in[index] = unpacked(builder, in[index], real.type, upper, real.finish.flushes);
    }
    compute(builder, operation, out, in);
  };
  if (!is_half(real.type) && !real.finish.saturates) return compute_into(operands.out(), false);

  const Value lower = builder.temporary(Width::narrow);
  compute_into(lower, false);
  if (!is_half(real.type)) return operands.give(saturation(real.type), {lower});
  std::optional<Value> upper;
  if (is_pair(real.type)) compute_into(upper.emplace(builder.temporary(Width::narrow)), true);
  pack(builder, operands.out(), real.type, real.finish, lower, upper);
}

template <class Family>
const Elementwise& exact(const RealForm& real) {
  if (real.type == Type::f64) return vectorised<Family::of_doubles>;
  return on_floats<Family>(real.flushes_floats());
}

/// A float has enough bits that a sum or a product of halves may be rounded to it first.
template <class Family>
const Elementwise& take_rounded(Form& form, const RealForm& real) {
  const Rounding rounding = take_rounding(form).value_or(Rounding::nearest);
  require(!is_half(real.type) || rounding == Rounding::nearest);
  using Floats = OnFloats<Family>;
  if (real.type == Type::f64) return rounded<vectorised<Family::of_doubles>>(rounding);
  return real.flushes_floats() ? rounded<flushing_form<Floats::flushing, Floats::plain>>(rounding)
                               : rounded<vectorised<Floats::plain>>(rounding);
}

template <class Family>
void lower_exact(Form& form, Builder& builder) {
  const RealForm real(form);
  apply(form, builder, exact<Family>(real), real);
}

template <class Family>
void lower_rounded(Form& form, Builder& builder) {
  const RealForm real(form);
  apply(form, builder, take_rounded<Family>(form, real), real);
}

void lower_fused(Form& form, Builder& builder) {
  const RealForm real(form);
  const Elementwise* operation = &take_rounded<Fused>(form, real);
  if (operation == &on_floats<Fused>(false))
    operation = &with_products<float, OnFloats<Fused>::plain>;
  if (operation == &vectorised<Fused::of_doubles>)
    operation = &with_products<double, Fused::of_doubles>;
  const Elementwise& on_halves =
      is_bfloat(real.type) ? vectorised<fused_to_odd<double>> : vectorised<fused_to_odd<float>>;
  apply(form, builder, is_half(real.type) ? on_halves : *operation, real);
}

void lower_divide(Form& form, Builder& builder) {
  const RealForm real(form);
  if (real.type == Type::f32 && form.take("approx"))
    return apply(form, builder, on_floats<QuickQuotient>(real.flushes_floats()), real);
  form.take("full");
  apply(form, builder, take_rounded<Quotient>(form, real), real);
}

/// Their `.approx` forms are rounded as well as the others.
template <class Family>
void lower_root_or_reciprocal(Form& form, Builder& builder) {
  const RealForm real(form);
  if (!form.take("approx")) return apply(form, builder, take_rounded<Family>(form, real), real);
  if (real.type == Type::f32)
    return apply(form, builder, on_floats<Only<Family::of_floats>>(real.flushes_floats()), real);
  require(real.type == Type::f64);
  apply(form, builder,
        form.take("ftz") ? vectorised<on_upper_word<Family>> : vectorised<Family::of_doubles>,
        real);
}

template <bool Greater>
void lower_extreme(Form& form, Builder& builder) {
  const RealForm real(form);
  const bool keeps_nan = real.type != Type::f64 && form.take("NaN");
  apply(form, builder,
        keeps_nan ? on_floats<Only<Extreme<Greater>::keeping_nan>>(real.flushes_floats())
                  : exact<Extreme<Greater>>(real),
        real);
}

template <auto Function>
void lower_approximate(Form& form, Builder& builder) {
  const RealForm real(form);
  require(real.type != Type::f64 && form.take("approx"));
  apply(form, builder, on_floats<Only<Function>>(real.flushes_floats()), real);
}

void lower_copy_sign(Form& form, Builder& builder) {
  const Type type = form.take_type();
  require(type == Type::f32 || type == Type::f64);
  arithmetic::apply(form, builder, by_width<CopySign>(type), type);
}

constexpr auto float_table = std::to_array<NamedLowering>({
    {"add", lower_rounded<Sum>},
    {"sub", lower_rounded<Difference>},
    {"mul", lower_rounded<Product>},
    {"fma", lower_fused},
    {"mad", lower_fused},
    {"div", lower_divide},
    {"rcp", lower_root_or_reciprocal<Reciprocal>},
    {"sqrt", lower_root_or_reciprocal<Root>},
    {"rsqrt", lower_root_or_reciprocal<ReciprocalRoot>},
    {"abs", lower_exact<Magnitude>},
    {"neg", lower_exact<Negative>},
    {"min", lower_extreme<false>},
    {"max", lower_extreme<true>},
    {"copysign", lower_copy_sign},
    {"sin", lower_approximate<approximate::sin>},
    {"cos", lower_approximate<approximate::cos>},
    {"lg2", lower_approximate<approximate::log2>},
    {"ex2", lower_approximate<approximate::exp2>},
    {"tanh", lower_approximate<approximate::tanh>},
});

}  // namespace

std::span<const NamedLowering> float_lowerings() { return float_table; }

}  // namespace kp::engine::arithmetic
