#pragma once

#include "launch/kernel_choice.hpp"

namespace kp {

/// Checks one call on the CPU device, on copies of what it was given on any device, and hands
/// `finish` the JSON of kp_kernel_check. Findings are a CheckError.
void check_call(KernelHandle& asked, kp_launch_options options, Arguments given, const char* kinds,
                std::function<void(std::string)> finish);

}  // namespace kp
