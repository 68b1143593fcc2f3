#pragma once

#include "targets/build.hpp"

namespace kp {

/// Builds inline source with NVRTC, into a cubin and its description. None if that cannot give all
/// that nvcc would: the source, the options or a signature needs more, or there is no NVRTC.
std::optional<BuiltLibrary> build_with_nvrtc(const Recipe& recipe);

}  // namespace kp
