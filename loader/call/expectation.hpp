#pragma once

#include "library/kernel_reference.hpp"

namespace kp {

/// The kernel that has just these parameters. Fails with an ArgumentError that gives both
/// signatures if there is none.
Kernel& expected_kernel(const Selection& selection, std::span<const kp_expected> parameters);

}  // namespace kp
