#pragma once

#include "targets/cuda_source.hpp"

namespace kp {

struct CpuUnit : CompiledUnit {
  /// False if it failed, and the fault was not the source's, as when the compiler crashes.
  bool repeatable = true;
};

/// Compiles a unit to PTX and host code, with its CPU stubs. If that fails there is no object, and
/// its kernels have the reason.
CpuUnit compile_for_cpu(Workspace& workspace, Unit& unit);

}  // namespace kp
