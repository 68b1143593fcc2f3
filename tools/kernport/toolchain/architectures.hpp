#pragma once

#include "model/cache/recipe.hpp"

namespace kp {

/// The GPU architectures that a compiler offers.
struct OfferedArchitectures {
  /// The latest that is no later than `wanted`, whose PTX the driver then compiles for it. Fails
  /// with a CompileError if all are later.
  [[nodiscard]] std::string nearest(const std::string& wanted) const;
  /// The recipe with architectures from these. Fails if the user has named one that is not.
  [[nodiscard]] Recipe fit(Recipe recipe) const;
  /// Those for a library that names none.
  [[nodiscard]] Strings common() const;

  std::string compiler;  ///< for messages
  std::vector<int> numbers;
};

}  // namespace kp
