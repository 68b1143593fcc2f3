#pragma once

#include "targets/build.hpp"

namespace kp {

/// Builds inline source with NVRTC, into a cubin and its description. None if that cannot give all
/// that nvcc would: the source, the options or a signature needs more, or there is no NVRTC.
std::optional<BuiltLibrary> build_with_nvrtc(const Recipe& recipe);

/// The same where there is no nvcc to take over, and for a file too. A signature may then lack what
/// a code image's does, and a source that NVRTC rejects is a CompileError.
std::optional<BuiltLibrary> build_with_nvrtc_alone(const Recipe& recipe);

/// Has NVRTC opened meanwhile for the two compiles of a later build_with_nvrtc.
void expect_nvrtc_build();

}  // namespace kp
