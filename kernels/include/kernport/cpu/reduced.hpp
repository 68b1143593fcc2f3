// What cuda_fp16.h and cuda_bf16.h keep for the GPU. Each is worked out in double, and rounded
// once.
#pragma once

#include <kernport/cpu/atomics.hpp>
#include <kernport/cpu/maths.hpp>
#include <kernport/cpu/rounding.hpp>
#include <kernport/cpu/warps.hpp>

namespace kernport_cpu {

/// Specialised for each type, whose own conversions a user's define may have removed.
template <class T>
float widen(T x);
template <class T>
T narrow(double x);

}  // namespace kernport_cpu

#define KERNPORT_REDUCED_FUNCTION(T, Pair, name, expression) \
  inline T h##name(T value) {                                \
    const double x = kernport_cpu::widen(value);             \
    return kernport_cpu::narrow<T>(expression);              \
  }                                                          \
  inline Pair h2##name(Pair pair) { return Pair(h##name(pair.x), h##name(pair.y)); }

#define KERNPORT_REDUCED_FUSED(T, Pair, suffix, expression)                                \
  inline T __hfma##suffix(T a, T b, T c) {                                                 \
    const double x =                                                                       \
        fma(1.0 * kernport_cpu::widen(a), kernport_cpu::widen(b), kernport_cpu::widen(c)); \
    return kernport_cpu::narrow<T>(expression);                                            \
  }                                                                                        \
  inline Pair __hfma2##suffix(Pair a, Pair b, Pair c) {                                    \
    return Pair(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y));             \
  }

// The toolkit has the _rz forms for the host.
#define KERNPORT_REDUCED_TO_INTEGER(T, name, Integer)                               \
  inline Integer name##_rn(T x) {                                                   \
    return kernport_cpu::to_integer<Integer, FE_TONEAREST>(kernport_cpu::widen(x)); \
  }                                                                                 \
  inline Integer name##_ru(T x) {                                                   \
    return kernport_cpu::to_integer<Integer, FE_UPWARD>(kernport_cpu::widen(x));    \
  }                                                                                 \
  inline Integer name##_rd(T x) {                                                   \
    return kernport_cpu::to_integer<Integer, FE_DOWNWARD>(kernport_cpu::widen(x));  \
  }

#define KERNPORT_REDUCED(T, Pair, word)                              \
  template <>                                                        \
  inline float kernport_cpu::widen(T x) {                            \
    return __##word##2float(x);                                      \
  }                                                                  \
  template <>                                                        \
  inline T kernport_cpu::narrow<T>(double x) {                       \
    return __double2##word(x);                                       \
  }                                                                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, trunc, trunc(x))                \
  KERNPORT_REDUCED_FUNCTION(T, Pair, ceil, ceil(x))                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, floor, floor(x))                \
  KERNPORT_REDUCED_FUNCTION(T, Pair, rint, rint(x))                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, sqrt, sqrt(x))                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, rsqrt, 1 / sqrt(x))             \
  KERNPORT_REDUCED_FUNCTION(T, Pair, rcp, 1 / x)                     \
  KERNPORT_REDUCED_FUNCTION(T, Pair, log, log(x))                    \
  KERNPORT_REDUCED_FUNCTION(T, Pair, log2, log2(x))                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, log10, log10(x))                \
  KERNPORT_REDUCED_FUNCTION(T, Pair, exp, exp(x))                    \
  KERNPORT_REDUCED_FUNCTION(T, Pair, exp2, exp2(x))                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, exp10, exp10(x))                \
  KERNPORT_REDUCED_FUNCTION(T, Pair, cos, cos(x))                    \
  KERNPORT_REDUCED_FUNCTION(T, Pair, sin, sin(x))                    \
  KERNPORT_REDUCED_FUNCTION(T, Pair, tanh, tanh(x))                  \
  KERNPORT_REDUCED_FUNCTION(T, Pair, tanh_approx, tanh(x))           \
  KERNPORT_REDUCED_FUSED(T, Pair, , x)                               \
  KERNPORT_REDUCED_FUSED(T, Pair, _sat, x > 1 ? 1 : x > 0 ? x : 0)   \
  KERNPORT_REDUCED_FUSED(T, Pair, _relu, x <= 0 ? 0 : x)             \
  KERNPORT_REDUCED_TO_INTEGER(T, __##word##2short, short)            \
  KERNPORT_REDUCED_TO_INTEGER(T, __##word##2ushort, unsigned short)  \
  KERNPORT_REDUCED_TO_INTEGER(T, __##word##2int, int)                \
  KERNPORT_REDUCED_TO_INTEGER(T, __##word##2uint, unsigned)          \
  KERNPORT_REDUCED_TO_INTEGER(T, __##word##2ll, long long)           \
  KERNPORT_REDUCED_TO_INTEGER(T, __##word##2ull, unsigned long long) \
  KERNPORT_SHUFFLES(T)                                               \
  KERNPORT_SHUFFLES(Pair)                                            \
  KERNPORT_ATOMIC(atomicAdd, T, __hadd(old, value))                  \
  inline Pair atomicAdd(Pair* address, Pair value) {                 \
    const T x = atomicAdd(&address->x, value.x);                     \
    return Pair(x, atomicAdd(&address->y, value.y));                 \
  }                                                                  \
  inline Pair __hcmadd(Pair a, Pair b, Pair c) {                     \
    return Pair(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),     \
                __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));            \
  }
