#pragma once

#include "launch/kernel_choice.hpp"

namespace kp {

/// For a handle that `deduces`: the handle of the instance that the arguments call for, which lasts
/// as long as `handle`; or `handle` itself, if they fit an instance that the library came with.
KernelHandle& deduce(KernelHandle& handle, kp_launch_options& options, Arguments arguments,
                     Stream& stream, Borrowing* borrowing);

/// As kp_kernel_deduce, but with no rules.
std::shared_ptr<KernelHandle> deduce_partly(KernelHandle& handle, Arguments arguments);

}  // namespace kp
