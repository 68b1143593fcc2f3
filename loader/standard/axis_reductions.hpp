#pragma once

#include "standard/axis.hpp"

/// The passes of kernels/std/axis_reductions.cu. Those with an axis queue them, and give a buffer.
namespace kp {

enum class Extreme : bool { least, greatest };

/// The type that elements are added in.
const Type& total_of(const Type& element);

kp_value sum_along(Operation& operation, const SharedBuffer& x, const Axis& axis);
kp_value extremes_along(Operation& operation, const SharedBuffer& x, const Axis& axis,
                        Extreme which);
kp_value indices_along(Operation& operation, const SharedBuffer& x, const Axis& axis,
                       Extreme which);
/// Waits, and gives a number. `x` is not empty.
kp_value flat_index(Operation& operation, const SharedBuffer& x, Extreme which);

}  // namespace kp
