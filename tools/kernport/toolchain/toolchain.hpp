#pragma once

#include "model/cache/programs.hpp"
#include "toolchain/architectures.hpp"

namespace kp {

fs::path own_command();
/// The prefix that this command is installed in, which holds include/kernport.
inline fs::path own_prefix() { return own_command().parent_path().parent_path(); }

inline constexpr const char* nvcc_remedy =
    "Install the CUDA Toolkit, 12.6 or later, and put its bin folder on PATH; or with Python, "
    "install "
    "kernport[cuda].";
inline constexpr const char* host_compiler_remedy = "Install g++ (apt-get install g++).";

struct Toolchain {
  /// Fails with a CompileError that gives the remedy if a compiler is missing.
  explicit Toolchain(const Recipe& recipe);

  fs::path nvcc;
  fs::path host_compiler;
  int cuda_major = 0;
  OfferedArchitectures architectures;
};

}  // namespace kp
