#pragma once

#include <optional>

#include "build/options.hpp"

namespace kp {

std::optional<fs::path> find_program(const std::string& name);

/// From PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda, in that order.
std::optional<fs::path> find_nvcc();

/// NVRTC's library, in the toolkit of that nvcc or else in those folders.
std::optional<fs::path> find_nvrtc();
std::optional<fs::path> find_host_compiler(const Recipe& recipe);

/// The prefix that this command is installed in, which holds include/kernport.
fs::path own_prefix();

inline constexpr const char* nvcc_remedy =
    "Install the CUDA Toolkit, version 13, and put its bin folder on PATH.";
inline constexpr const char* host_compiler_remedy = "Install g++ (apt-get install g++).";

struct Toolchain {
  /// Fails with a CompileError that gives the remedy if a compiler is missing.
  explicit Toolchain(const Recipe& recipe);

  fs::path nvcc;
  fs::path host_compiler;
};

}  // namespace kp
