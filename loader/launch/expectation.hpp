#pragma once

#include "library/kernel_handle.hpp"

namespace kp {

/// The kernel that has just these parameters. Fails with an ArgumentError that gives both
/// signatures if there is none.
Kernel& expected_kernel(Kernels kernels, std::span<const kp_expected> parameters);

}  // namespace kp
