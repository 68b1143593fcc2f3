// CUDA's maths beyond the C library's.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <type_traits>

// The toolkit's own host versions of rsqrt, sinpi, erfinv, normcdf and the like.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __CUDA_INTERNAL_COMPILATION__
#include <crt/math_functions.hpp>
#undef __CUDA_INTERNAL_COMPILATION__
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#undef __func__

// Mixed signs compare as unsigned, and a NaN loses to a number.
#define KERNPORT_MIN_MAX(A, B)                                                      \
  inline std::common_type_t<A, B> min(A a, B b) { return a < b || b != b ? a : b; } \
  inline std::common_type_t<A, B> max(A a, B b) { return a > b || b != b ? a : b; }
#define KERNPORT_MIXED_MIN_MAX(A, B) \
  KERNPORT_MIN_MAX(A, B) KERNPORT_MIN_MAX(B, A) KERNPORT_MIN_MAX(B, B)
KERNPORT_MIN_MAX(int, int)
KERNPORT_MIXED_MIN_MAX(int, unsigned)
KERNPORT_MIN_MAX(long, long)
KERNPORT_MIXED_MIN_MAX(long, unsigned long)
KERNPORT_MIN_MAX(long long, long long)
KERNPORT_MIXED_MIN_MAX(long long, unsigned long long)
KERNPORT_MIN_MAX(float, float)
KERNPORT_MIXED_MIN_MAX(float, double)

#define KERNPORT_NAMED_MIN_MAX(prefix, T)              \
  inline T prefix##min(T a, T b) { return min(a, b); } \
  inline T prefix##max(T a, T b) { return max(a, b); }
KERNPORT_NAMED_MIN_MAX(u, unsigned)
KERNPORT_NAMED_MIN_MAX(ll, long long)
KERNPORT_NAMED_MIN_MAX(ull, unsigned long long)

// C++ overloads for float.
#define KERNPORT_FLOAT_OVERLOAD(name) \
  inline float name(float x) { return name##f(x); }
KERNPORT_FLOAT_OVERLOAD(rsqrt)
KERNPORT_FLOAT_OVERLOAD(rcbrt)
KERNPORT_FLOAT_OVERLOAD(exp10)
KERNPORT_FLOAT_OVERLOAD(sinpi)
KERNPORT_FLOAT_OVERLOAD(cospi)
KERNPORT_FLOAT_OVERLOAD(erfinv)
KERNPORT_FLOAT_OVERLOAD(erfcinv)
KERNPORT_FLOAT_OVERLOAD(erfcx)
KERNPORT_FLOAT_OVERLOAD(normcdf)
KERNPORT_FLOAT_OVERLOAD(normcdfinv)
KERNPORT_FLOAT_OVERLOAD(j0)
KERNPORT_FLOAT_OVERLOAD(j1)
KERNPORT_FLOAT_OVERLOAD(y0)
KERNPORT_FLOAT_OVERLOAD(y1)
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

namespace kernport_cpu {

template <class T>
inline double length(int count, const T* values) {
  double total = 0;
  for (int i = 0; i < count; ++i) total = hypot(total, static_cast<double>(values[i]));
  return total;
}

/// The modified Bessel function of the first kind. Its series has only positive terms.
inline double bessel_i(int order, double x) {
  long double term = order == 0 ? 1 : fabs(x) / 2;
  long double sum = term;
  for (int k = 1; term > sum * 1e-20L && k < 2000; ++k)
    sum += term *= 1.0L * x * x / (4.0L * k * (k + order));
  return x != x ? x : copysign(static_cast<double>(sum), order == 0 ? 1 : x);
}

}  // namespace kernport_cpu

#define KERNPORT_NORMS(T, f)                                                                   \
  inline T norm##f(int count, const T* values) { return kernport_cpu::length(count, values); } \
  inline T rnorm##f(int count, const T* values) {                                              \
    return 1 / kernport_cpu::length(count, values);                                            \
  }                                                                                            \
  inline T norm4d##f(T a, T b, T c, T d) {                                                     \
    return hypot(hypot(1.0 * a, 1.0 * b), hypot(1.0 * c, 1.0 * d));                            \
  }                                                                                            \
  inline T norm3d##f(T a, T b, T c) { return norm4d##f(a, b, c, 0); }                          \
  inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d(a, b, c, d); }                   \
  inline T rnorm3d##f(T a, T b, T c) { return rnorm4d##f(a, b, c, 0); }                        \
  inline T rhypot##f(T a, T b) { return rnorm4d##f(a, b, 0, 0); }                              \
  inline T cyl_bessel_i0##f(T x) { return kernport_cpu::bessel_i(0, x); }                      \
  inline T cyl_bessel_i1##f(T x) { return kernport_cpu::bessel_i(1, x); }                      \
  inline T fdivide##f(T a, T b) { return a / b; }
KERNPORT_NORMS(double, )
KERNPORT_NORMS(float, f)

// The fast forms are exact here. glibc declares these names, and does not define them.
#define KERNPORT_FAST(name) \
  inline float __##name(float x) noexcept { return name(x); }
KERNPORT_FAST(sinf)
KERNPORT_FAST(cosf)
KERNPORT_FAST(tanf)
KERNPORT_FAST(tanhf)
KERNPORT_FAST(expf)
KERNPORT_FAST(exp10f)
KERNPORT_FAST(logf)
KERNPORT_FAST(log2f)
KERNPORT_FAST(log10f)
inline float __powf(float x, float y) noexcept { return powf(x, y); }
inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frsqrt_rn(float x) { return static_cast<float>(1 / sqrt(static_cast<double>(x))); }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
