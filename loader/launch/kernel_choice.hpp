#pragma once

#include "library/kernel_handle.hpp"

namespace kp {

using Arguments = std::span<const kp_value>;

/// The handle's kernels for a call on `device`. Takes KP_LAUNCH_AS_FOUND out of `options`.
Kernels kernels_for_call(const KernelHandle& handle, Revision& revision, Device& device,
                         kp_launch_options& options);

/// The overload that the arguments fit with the fewest changes of kind. Fails with an ArgumentError
/// that lists the candidates if there is none, or more than one. `borrowing` may be null.
Kernel& choose_overload(const std::string& name, Kernels kernels, Arguments arguments,
                        Stream& stream, Borrowing* borrowing);

/// The handle's one kernel, or else that overload.
Kernel& choose_kernel(const KernelHandle& handle, Revision& revision, kp_launch_options& options,
                      Arguments arguments, Stream& stream, Borrowing* borrowing = nullptr);

/// Fails for a host function.
void require_kernel(const Signature& signature);
/// For a host function, once the stream has been taken out of `options`.
void require_no_options(const Signature& function, const kp_launch_options& options);

}  // namespace kp
