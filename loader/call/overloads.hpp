#pragma once

#include "library/kernel_reference.hpp"

namespace kp {

/// The kernel that the arguments fit, with the fewest changes of kind. Fails with an ArgumentError
/// that lists the candidates if there is none, or more than one.
Kernel& choose_overload(const std::string& name, const Selection& selection,
                        std::span<const kp_value> arguments, Stream& stream);

}  // namespace kp
