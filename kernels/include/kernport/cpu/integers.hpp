// The integer intrinsics.
#pragma once

#include <vector_types.h>

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
  return __builtin_bswap64((x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

/// The position of the offset-th set bit, counting up or down from `base`.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) && (offset -= step) == 0) return bit;
  }
  return ~0U;
}

namespace kernport_cpu {
inline unsigned long long joined(unsigned low, unsigned high) {
  return static_cast<unsigned long long>(high) << 32 | low;
}
}  // namespace kernport_cpu

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i)
    result |= (kernport_cpu::joined(x, y) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return kernport_cpu::joined(low, high) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return kernport_cpu::joined(low, high) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

inline int __mul24(int a, int b) { return 1U * (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return static_cast<long long>(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned long long>(a) * b >> 32;
}
inline long long __mul64hi(long long a, long long b) { return static_cast<__int128>(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}

inline int __hadd(int a, int b) { return (0LL + a + b) >> 1; }
inline int __rhadd(int a, int b) { return (1LL + a + b) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (0ULL + a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (1ULL + a + b) >> 1; }
inline unsigned __sad(int a, int b, unsigned c) { return a > b ? c + a - b : c + b - a; }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return (a > b ? a - b : b - a) + c; }

#define KERNPORT_DOT_PRODUCTS(T, Bytes, Shorts)                                         \
  inline T __dp4a(Bytes a, Bytes b, T c) {                                              \
    return 0U + c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                      \
  }                                                                                     \
  inline T __dp2a_lo(Shorts a, Bytes b, T c) { return 0U + c + a.x * b.x + a.y * b.y; } \
  inline T __dp2a_hi(Shorts a, Bytes b, T c) { return 0U + c + a.x * b.z + a.y * b.w; } \
  inline T __dp4a(T a, T b, T c) {                                                      \
    return __dp4a(__builtin_bit_cast(Bytes, a), __builtin_bit_cast(Bytes, b), c);       \
  }                                                                                     \
  inline T __dp2a_lo(T a, T b, T c) {                                                   \
    return __dp2a_lo(__builtin_bit_cast(Shorts, a), __builtin_bit_cast(Bytes, b), c);   \
  }                                                                                     \
  inline T __dp2a_hi(T a, T b, T c) {                                                   \
    return __dp2a_hi(__builtin_bit_cast(Shorts, a), __builtin_bit_cast(Bytes, b), c);   \
  }
KERNPORT_DOT_PRODUCTS(int, char4, short2)
KERNPORT_DOT_PRODUCTS(unsigned, uchar4, ushort2)
