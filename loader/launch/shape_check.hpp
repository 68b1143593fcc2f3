#pragma once

#include "launch/kernel_choice.hpp"

namespace kp {

/// Holds a call's arguments to the rules, and fails with an ArgumentError that names those that
/// disagree. `filled` gets all the kernel's arguments, and `options` the sizes that it lacks.
void apply_shapes(const Shaping& shaping, Arguments arguments, Borrowing* borrowing,
                  PerArgument<kp_value>& filled, kp_launch_options& options);

}  // namespace kp
