#include "backends/cpu/engine/arithmetic/halves.hpp"

#include "backends/cpu/engine/arithmetic/x86.hpp"

namespace kp::engine::arithmetic {
namespace {

struct Half {
  static constexpr uint32_t infinity = 0x7c00;
  /// The least number that rounds to a normal one, if rounding ignores the exponent's limit.
  static constexpr float least_kept = 0x1.ffep-15F;
  static float widened(uint32_t bits) { return half_to_float(static_cast<uint16_t>(bits)); }
  static uint32_t nearest(float value) { return float_to_half(value); }
};

struct Bfloat {
  static constexpr uint32_t infinity = 0x7f80;
  static constexpr float least_kept = 0x1.ffp-127F;
  static float widened(uint32_t bits) { return float_of(bits << 16); }
  static uint32_t nearest(float value) { return float_to_bfloat(value); }
};

template <class Format>
float upper_widened(uint32_t pair) {
  return Format::widened(pair >> 16);
}

template <class Format>
uint32_t nearest_pair(float lower, float upper) {
  return Format::nearest(lower) | Format::nearest(upper) << 16;
}

template <class Format>
uint32_t directed(float value, uint32_t mode) {
  const uint32_t nearest = Format::nearest(value);
  const float size = std::abs(Format::widened(nearest));
  const Rounding outward = std::signbit(value) ? Rounding::down : Rounding::up;
  if (static_cast<Rounding>(mode) == outward) return nearest + (size < std::abs(value) ? 1 : 0);
  return nearest - (size > std::abs(value) ? 1 : 0);
}

template <class Format>
uint32_t directed_pair(float lower, float upper, uint32_t mode) {
  return directed<Format>(lower, mode) | directed<Format>(upper, mode) << 16;
}

float flushed_below(float a, float limit) {
  return std::abs(a) < limit ? std::copysign(0.0F, a) : a;
}

uint32_t finite_pair(uint32_t pair, uint32_t infinity) {
  const uint32_t lower = (pair & 0x7fff) == infinity ? 1 : 0;
  const uint32_t upper = (pair >> 16 & 0x7fff) == infinity ? 0x1'0000 : 0;
  return pair - lower - upper;
}

template <class T>
T saturated(T a) {
  const T positive = a > 0 ? a : 0;
  return positive < 1 ? positive : 1;
}

float rectified(float a) { return a <= 0 ? 0 : a; }

Value without_subnormals(Builder& builder, Value value, Type type) {
  const float limit = is_bfloat(type) ? Bfloat::least_kept : Half::least_kept;
  return builder.computed(vectorised<flushed_below>, {value, builder.constant(bits_of(limit))});
}

const Elementwise& widening(Type type, bool upper) {
  if (is_bfloat(type))
    return upper ? vectorised<upper_widened<Bfloat>> : vectorised<Bfloat::widened>;
  return upper ? from_half<upper_widened<Half>, true> : from_half<Half::widened, false>;
}

const Elementwise& narrowing(Type type, bool two) {
  if (is_bfloat(type)) return two ? vectorised<nearest_pair<Bfloat>> : vectorised<Bfloat::nearest>;
  return two ? to_halves<nearest_pair<Half>, true> : to_halves<Half::nearest, false>;
}

void round_into(Value out, Builder& builder, Type type, Rounding rounding, Value lower,
                std::optional<Value> upper) {
  if (rounding == Rounding::nearest)
    return compute(builder, narrowing(type, upper.has_value()), out,
                   {lower, upper.value_or(lower)});
  builder.compute(
      is_bfloat(type) ? lane_by_lane<directed_pair<Bfloat>> : lane_by_lane<directed_pair<Half>>,
      out,
      {lower, upper.value_or(builder.constant(0)),
       builder.constant(static_cast<uint32_t>(rounding))});
}

}  // namespace

const Elementwise& saturation(Type type) {
  return type == Type::f64 ? vectorised<saturated<double>> : vectorised<saturated<float>>;
}

Value unpacked(Builder& builder, Value value, Type type, bool upper, bool flushes) {
  const Value number = builder.computed(widening(type, upper), {value});
  return flushes ? without_subnormals(builder, number, type) : number;
}

void pack(Builder& builder, Value out, Type type, const Finish& finish, Value lower,
          std::optional<Value> upper) {
  const auto limited = [&](Value number) {
    if (finish.flushes) number = without_subnormals(builder, number, type);
    if (finish.saturates) number = builder.computed(saturation(Type::f32), {number});
    return finish.rectifies ? builder.computed(vectorised<rectified>, {number}) : number;
  };
  lower = limited(lower);
  if (upper) upper = limited(*upper);
  const Value pair = finish.is_finite ? builder.temporary(Width::narrow) : out;
  round_into(pair, builder, type, finish.rounding, lower, upper);
  if (!finish.is_finite) return;
  builder.compute(vectorised<finite_pair>, out,
                  {pair, builder.constant(is_bfloat(type) ? Bfloat::infinity : Half::infinity)});
}

}  // namespace kp::engine::arithmetic
