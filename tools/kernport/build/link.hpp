#pragma once

#include "build/cuda_target.hpp"

namespace kp {

/// Links the objects and the description of `units` into a library that exports only
/// kernport_module and the stubs.
ProcessResult link_library(Workspace& workspace, const std::vector<Unit>& units,
                           const CudaBuild& cuda, const Strings& cpu_objects,
                           const fs::path& library);

}  // namespace kp
