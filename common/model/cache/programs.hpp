#pragma once

#include <optional>

#include "model/cache/recipe.hpp"

namespace kp {

std::optional<fs::path> find_program(const std::string& name);

/// From PATH, CUDA_HOME, CUDA_PATH, NVIDIA's wheels by Kernport's `prefix`, or /usr/local/cuda.
std::optional<fs::path> find_nvcc(const fs::path& prefix);

/// NVRTC's library, in the toolkit of that nvcc or else in those folders.
std::optional<fs::path> find_nvrtc(const fs::path& prefix);

/// For find_program.
std::string host_compiler_name(const Recipe& recipe);

}  // namespace kp
