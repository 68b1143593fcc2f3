#pragma once

#include <map>

#include "build/diagnostics.hpp"
#include "cpu/bodies.hpp"

namespace kp {

/// Symbols that the CPU build must not reach, each with the reason to give.
using Obstacles = std::map<std::string, std::string>;

/// Whether a function belongs to the CUDA runtime, the driver or one of NVIDIA's libraries.
bool is_gpu_api(std::string_view name);

/// Makes preprocessed CUDA into C++ for the host compiler, keeping every line in its place.
///
/// A function that the CPU cannot run has its body replaced by a call of an undefined symbol. The
/// kernels that reach that symbol are GPU-only, and the rest still run.
class Rewriter {
 public:
  /// `unit` keeps its symbols apart from those of other units.
  Rewriter(std::string_view source, Tokens tokens, size_t unit);

  /// Takes out the function that `place` is in. False if it is in none.
  bool exclude_at(const Place& place, const std::string& reason);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] Obstacles obstacles() const;

 private:
  [[nodiscard]] std::string symbol(size_t body) const;

  std::string_view source_;
  Tokens tokens_;
  size_t unit_;
  std::vector<Body> bodies_;
  std::map<size_t, std::string> excluded_;  ///< reasons, by index in bodies_
};

}  // namespace kp
