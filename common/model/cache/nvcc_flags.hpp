#pragma once

#include "model/cache/recipe.hpp"

namespace kp {

/// Sorts the words of an nvcc command line, as CMake, PyTorch or a Makefile writes one, into the
/// recipe's fields. Fails with an ArgumentError for one that cannot be part of a library's build.
void take_nvcc_flags(Recipe& recipe, const Strings& words);

/// Whether one of a recipe's `code_flags` chooses how device code is optimised, as -G does.
bool sets_device_optimization(const std::string& flag);

}  // namespace kp
