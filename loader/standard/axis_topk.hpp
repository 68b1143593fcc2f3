#pragma once

#include "standard/axis.hpp"

namespace kp {

/// Queues the passes of kernels/std/axis_topk.cu, and gives a list of the values and their indices.
kp_value topk_along(Operation& operation, const SharedBuffer& x, const Axis& axis, int64_t k);

}  // namespace kp
