#pragma once

#include <optional>

#include "model/cache/recipe.hpp"

namespace kp {

std::optional<fs::path> find_program(const std::string& name);

/// From PATH, CUDA_HOME, CUDA_PATH, NVIDIA's wheels by Kernport's `prefix`, or /usr/local/cuda.
std::optional<fs::path> find_nvcc(const fs::path& prefix);

/// NVRTC's library, in the toolkit of an nvcc on PATH or else in those folders.
std::optional<fs::path> find_nvrtc(const fs::path& prefix);

/// Whether there are both nvcc and that host compiler.
bool has_toolchain(const fs::path& prefix, const std::string& host_compiler);

/// For find_program. `choice` is as for -ccbin: a compiler, its folder, or empty.
std::string host_compiler_name(const std::string& choice);

}  // namespace kp
