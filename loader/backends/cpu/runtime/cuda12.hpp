#pragma once

#include <string_view>

namespace kp::runtime {

/// What the build puts before a function's name in code that was compiled with CUDA 12.
inline constexpr std::string_view cuda12_prefix = "cuda12:";

/// The name that find_function() has for the function of CUDA 12 with that name and prefix.
std::string_view name_since_cuda12(std::string_view prefixed);

}  // namespace kp::runtime
