// The intrinsics that work on the two halves or the four bytes of a word.
#pragma once

#include <stdint.h>

#include <limits>

namespace kernport_cpu {

/// Packs operation(a, b) of each part. With Sum, adds them instead.
template <class Part, bool Sum, class Operation>
inline unsigned each_part(unsigned x, unsigned y, Operation operation) {
  constexpr unsigned bits = 8 * sizeof(Part);
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    const unsigned part = operation(static_cast<Part>(x >> shift), static_cast<Part>(y >> shift));
    result += Sum ? part : (part & ((1U << bits) - 1)) << shift;
  }
  return result;
}

template <class Part>
inline int saturated(int x) {
  using Limits = std::numeric_limits<Part>;
  return x < Limits::min() ? Limits::min() : x > Limits::max() ? Limits::max() : x;
}

}  // namespace kernport_cpu

#define KERNPORT_PARTS(name, P, sum, expression)                                              \
  inline unsigned name(unsigned x, unsigned y) {                                              \
    return kernport_cpu::each_part<P, sum>(x, y,                                              \
                                           [](auto a, auto b) -> int { return expression; }); \
  }
#define KERNPORT_SIGNED(name, expression)             \
  KERNPORT_PARTS(name##2, int16_t, false, expression) \
  KERNPORT_PARTS(name##4, int8_t, false, expression)
#define KERNPORT_UNSIGNED(name, expression)            \
  KERNPORT_PARTS(name##2, uint16_t, false, expression) \
  KERNPORT_PARTS(name##4, uint8_t, false, expression)
#define KERNPORT_EITHER(name, expression) \
  KERNPORT_SIGNED(name##s, expression) KERNPORT_UNSIGNED(name##u, expression)
#define KERNPORT_ORDER(word, op) \
  KERNPORT_EITHER(__vcmp##word, -(a op b)) KERNPORT_EITHER(__vset##word, a op b)
#define KERNPORT_FROM_ZERO(name, binary)                          \
  inline unsigned name##2(unsigned x) { return binary##2(0, x); } \
  inline unsigned name##4(unsigned x) { return binary##4(0, x); }

// clang-format off
KERNPORT_UNSIGNED(__vadd, a + b)
KERNPORT_UNSIGNED(__vsub, a - b)
KERNPORT_SIGNED(__vaddss, kernport_cpu::saturated<decltype(a)>(a + b))
KERNPORT_SIGNED(__vsubss, kernport_cpu::saturated<decltype(a)>(a - b))
KERNPORT_UNSIGNED(__vaddus, kernport_cpu::saturated<decltype(a)>(a + b))
KERNPORT_UNSIGNED(__vsubus, kernport_cpu::saturated<decltype(a)>(a - b))
KERNPORT_UNSIGNED(__vhaddu, (a + b) >> 1)
KERNPORT_EITHER(__vavg, (a + b + (a + b >= 0)) >> 1)
KERNPORT_EITHER(__vabsdiff, a > b ? a - b : b - a)
KERNPORT_EITHER(__vmax, a > b ? a : b)
KERNPORT_EITHER(__vmin, a < b ? a : b)
KERNPORT_UNSIGNED(__vcmpeq, -(a == b))
KERNPORT_UNSIGNED(__vcmpne, -(a != b))
KERNPORT_UNSIGNED(__vseteq, a == b)
KERNPORT_UNSIGNED(__vsetne, a != b)
KERNPORT_ORDER(ge, >=)
KERNPORT_ORDER(gt, >)
KERNPORT_ORDER(le, <=)
KERNPORT_ORDER(lt, <)
KERNPORT_PARTS(__vsads2, int16_t, true, a > b ? a - b : b - a)
KERNPORT_PARTS(__vsads4, int8_t, true, a > b ? a - b : b - a)
KERNPORT_PARTS(__vsadu2, uint16_t, true, a > b ? a - b : b - a)
KERNPORT_PARTS(__vsadu4, uint8_t, true, a > b ? a - b : b - a)
KERNPORT_FROM_ZERO(__vneg, __vsub)
KERNPORT_FROM_ZERO(__vnegss, __vsubss)
KERNPORT_FROM_ZERO(__vabs, __vabsdiffs)
inline unsigned __vabsss2(unsigned x) { return __vmaxs2(x, __vnegss2(x)); }
inline unsigned __vabsss4(unsigned x) { return __vmaxs4(x, __vnegss4(x)); }
// clang-format on
