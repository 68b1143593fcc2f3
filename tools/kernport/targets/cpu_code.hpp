#pragma once

#include "toolchain/workspace.hpp"

/// What turns nvcc's own objects into code for the CPU device.
namespace kp {

/// Those to try, in order. A source may need a later one than the device's for some of its kernels.
Strings cpu_architectures(const Recipe& recipe);

/// nvcc's flags for PTX with line numbers and no warnings. KERNPORT_CPU is left to the caller.
Strings cpu_code_flags(const Recipe& recipe, const std::string& architecture);

/// Whether the symbol is of CUDA's runtime.
bool is_runtime_symbol(const std::string& symbol);
/// What comes before such a symbol when the loader is asked for it. CUDA 12 gave some of the same
/// names other parameters.
std::string runtime_prefix(const Toolchain& toolchain);

/// An object that defines those of them that `merged` lacks, as kernport/stub/thunk.h says.
std::string compile_thunks(Workspace& workspace, const fs::path& merged);

/// Whether the symbol is of CUDA's driver or of one of NVIDIA's binary libraries.
bool is_gpu_library_symbol(const std::string& symbol);

}  // namespace kp
