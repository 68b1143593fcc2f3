#pragma once

#include <optional>

#include "cache/recipe.hpp"

namespace kp {

std::optional<fs::path> find_program(const std::string& name);

/// From PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda, in that order.
std::optional<fs::path> find_nvcc();

/// NVRTC's library, in the toolkit of that nvcc or else in those folders.
std::optional<fs::path> find_nvrtc();

/// For find_program.
std::string host_compiler_name(const Recipe& recipe);

}  // namespace kp
