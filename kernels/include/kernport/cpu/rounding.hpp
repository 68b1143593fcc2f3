// Arithmetic and conversions with a named rounding, and casts that keep the bits.
#pragma once

#include <fenv.h>
#include <math.h>

#include <limits>

namespace kernport_cpu {

/// operation(operands...) under one of <fenv.h>'s rounding modes.
template <int Mode, class Operation, class... Operands>
inline auto rounded(Operation operation, Operands... operands) {
  if constexpr (Mode == FE_TONEAREST) return operation(operands...);
  // The compiler knows of no other mode, so nothing may be folded or moved across the changes.
  const auto pin = [](auto& value) { asm volatile("" : "+m"(value) : : "memory"); };
  fesetround(Mode);
  (pin(operands), ...);
  auto result = operation(operands...);
  pin(result);
  fesetround(FE_TONEAREST);
  return result;
}

template <int Mode>
inline double whole(double x) {
  return Mode == FE_TONEAREST    ? rint(x)
         : Mode == FE_TOWARDZERO ? trunc(x)
         : Mode == FE_UPWARD     ? ceil(x)
                                 : floor(x);
}

/// Saturates, as the GPU does. A NaN gives the sign bit alone where either side has 64 bits, or
/// else 0.
template <class Integer, int Mode, class Real>
inline Integer to_integer(Real real) {
  using Limits = std::numeric_limits<Integer>;
  const double x = whole<Mode>(real);
  if (x != x)
    return sizeof(Integer) == 8 || sizeof(Real) == 8
               ? static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1))
               : 0;
  if (x <= static_cast<double>(Limits::min())) return Limits::min();
  return x >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(x);
}

}  // namespace kernport_cpu

/// Expands define(suffix, mode, ...) for each of the four roundings.
#define KERNPORT_ROUNDINGS(define, ...)                                          \
  define(_rn, FE_TONEAREST, __VA_ARGS__) define(_rz, FE_TOWARDZERO, __VA_ARGS__) \
      define(_ru, FE_UPWARD, __VA_ARGS__) define(_rd, FE_DOWNWARD, __VA_ARGS__)

#define KERNPORT_UNARY(suffix, mode, name, Result, T, expression)                               \
  inline Result name##suffix(T x) {                                                             \
    return kernport_cpu::rounded<mode>([](T a) { return static_cast<Result>(expression); }, x); \
  }
#define KERNPORT_BINARY(suffix, mode, name, T, op)                             \
  inline T name##suffix(T x, T y) {                                            \
    return kernport_cpu::rounded<mode>([](T a, T b) { return a op b; }, x, y); \
  }
#define KERNPORT_FUSED(suffix, mode, name, T)                                                \
  inline T name##suffix(T x, T y, T z) {                                                     \
    return kernport_cpu::rounded<mode>([](T a, T b, T c) { return fma(a, b, c); }, x, y, z); \
  }
#define KERNPORT_TO_INTEGER(suffix, mode, name, Integer, Real) \
  inline Integer name##suffix(Real x) { return kernport_cpu::to_integer<Integer, mode>(x); }

#define KERNPORT_ARITHMETIC(T, prefix)                         \
  KERNPORT_ROUNDINGS(KERNPORT_BINARY, prefix##add, T, +)       \
  KERNPORT_ROUNDINGS(KERNPORT_BINARY, prefix##sub, T, -)       \
  KERNPORT_ROUNDINGS(KERNPORT_BINARY, prefix##mul, T, *)       \
  KERNPORT_ROUNDINGS(KERNPORT_BINARY, prefix##div, T, /)       \
  KERNPORT_ROUNDINGS(KERNPORT_UNARY, prefix##rcp, T, T, 1 / a) \
  KERNPORT_ROUNDINGS(KERNPORT_UNARY, prefix##sqrt, T, T, sqrt(a))
#define KERNPORT_CONVERSIONS(word, Integer)                                 \
  KERNPORT_ROUNDINGS(KERNPORT_TO_INTEGER, __float2##word, Integer, float)   \
  KERNPORT_ROUNDINGS(KERNPORT_TO_INTEGER, __double2##word, Integer, double) \
  KERNPORT_ROUNDINGS(KERNPORT_UNARY, __##word##2float, float, Integer, a)   \
  KERNPORT_ROUNDINGS(KERNPORT_UNARY, __##word##2double, double, Integer, a)
#define KERNPORT_BIT_CAST(name, To, From) \
  inline To name(From x) { return __builtin_bit_cast(To, x); }

// clang-format off
KERNPORT_ARITHMETIC(float, __f)
KERNPORT_ARITHMETIC(double, __d)
KERNPORT_ROUNDINGS(KERNPORT_FUSED, __fmaf, float)
KERNPORT_ROUNDINGS(KERNPORT_FUSED, __fmaf_ieee, float)
KERNPORT_ROUNDINGS(KERNPORT_FUSED, __fma, double)
KERNPORT_ROUNDINGS(KERNPORT_UNARY, __double2float, float, double, a)
KERNPORT_CONVERSIONS(int, int)
KERNPORT_CONVERSIONS(uint, unsigned)
KERNPORT_CONVERSIONS(ll, long long)
KERNPORT_CONVERSIONS(ull, unsigned long long)
KERNPORT_BIT_CAST(__float_as_int, int, float)
KERNPORT_BIT_CAST(__float_as_uint, unsigned, float)
KERNPORT_BIT_CAST(__int_as_float, float, int)
KERNPORT_BIT_CAST(__uint_as_float, float, unsigned)
KERNPORT_BIT_CAST(__double_as_longlong, long long, double)
KERNPORT_BIT_CAST(__longlong_as_double, double, long long)

inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
// clang-format on
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<long long>(high) << 32 | static_cast<unsigned>(low));
}
