#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define KERNPORT_OPERATOR(name, expression)             \
  template <class T>                                    \
  struct name {                                         \
    T operator()(T a, T b) const { return expression; } \
  };
KERNPORT_OPERATOR(plus, a + b)
KERNPORT_OPERATOR(less, b < a ? b : a)
KERNPORT_OPERATOR(greater, a < b ? b : a)
KERNPORT_OPERATOR(bit_and, a& b)
KERNPORT_OPERATOR(bit_or, a | b)
KERNPORT_OPERATOR(bit_xor, a ^ b)

/// A tree, so that floats are rounded as on the GPU. Ranks past the block's end take no part.
template <class T, class Operation>
T reduce(const coalesced_group& group, T value, Operation operation) {
  const unsigned count = __popc(group.ballot(1));
  for (unsigned step = warpSize / 2; step > 0; step /= 2) {
    if (step >= count) continue;
    const T other = group.shfl_down(value, step);
    if (group.thread_rank() + step < count) value = operation(value, other);
  }
  return group.shfl(value, 0);
}

}  // namespace cooperative_groups
