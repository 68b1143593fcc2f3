#pragma once

#include "toolchain/workspace.hpp"

namespace kp {

/// What a program's link needs, so that its calls of CUDA reach the CPU device's runtime.
struct RuntimeBinding {
  fs::path object;
  Strings nvcc_flags;
  Strings host_flags;
};

/// Fails with a CompileError that names the function, if `objects` need the driver or one of
/// NVIDIA's binary libraries.
RuntimeBinding bind_to_cpu_runtime(Workspace& workspace, const Strings& objects);

}  // namespace kp
