// Follows each toolkit header that the user includes, and completes what it has brought in.
// It has no include guard, on purpose.

#if defined(__CUDA_FP16_H__) && !defined(KERNPORT_HAS_HALF)
#define KERNPORT_HAS_HALF
#include <kernport/cpu/reduced.hpp>
KERNPORT_REDUCED(__half, __half2, half)
#endif

#if defined(__CUDA_BF16_H__) && !defined(KERNPORT_HAS_BFLOAT16)
#define KERNPORT_HAS_BFLOAT16
KERNPORT_REDUCED(__nv_bfloat16, __nv_bfloat162, bfloat16)

// Two roundings in one direction come to the same as one.
#define KERNPORT_TO_BFLOAT16(word, Integer, wide)          \
  inline __nv_bfloat16 __##word##2bfloat16_rz(Integer x) { \
    return __float2bfloat16_rz(__##wide##2float_rz(x));    \
  }                                                        \
  inline __nv_bfloat16 __##word##2bfloat16_ru(Integer x) { \
    return __float2bfloat16_ru(__##wide##2float_ru(x));    \
  }                                                        \
  inline __nv_bfloat16 __##word##2bfloat16_rd(Integer x) { \
    return __float2bfloat16_rd(__##wide##2float_rd(x));    \
  }
KERNPORT_TO_BFLOAT16(short, short, int)
KERNPORT_TO_BFLOAT16(ushort, unsigned short, uint)
KERNPORT_TO_BFLOAT16(int, int, int)
KERNPORT_TO_BFLOAT16(uint, unsigned, uint)
KERNPORT_TO_BFLOAT16(ll, long long, ll)
KERNPORT_TO_BFLOAT16(ull, unsigned long long, ull)
#endif
