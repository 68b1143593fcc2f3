#pragma once

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

/// The architecture that the CPU build is compiled for.
inline constexpr int cpu_architecture = 80;

/// The architecture that signatures are read for.
std::string probe_architecture(const Recipe& recipe);

/// Learns a source file's kernels from nvcc, which compiles its device code with debug
/// information. Fails with a CompileError that holds nvcc's message.
Unit probe(Workspace& workspace, size_t index);

}  // namespace kp
