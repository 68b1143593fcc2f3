#pragma once

#include "backends/cpu/engine/arithmetic/rounding.hpp"
#include "backends/cpu/engine/units/fragment.hpp"

namespace kp::engine::units {

/// `result = left * right + sums`, with the bits that the tensor cores of an H100 give.
struct Product {
  /// For each element of `left`, the element of a line of `right` that it multiplies.
  using Picks = std::array<uint8_t, 1024>;

  /// Unsupported unless the types and sizes go together.
  void check() const;
  /// Replaces `c` with the result. `picks` is null unless `left` is sparse.
  void compute(const Matrix& a, const Matrix& b, const Picks* picks, Matrix& c) const;

  Fragment left;
  Fragment right;
  Fragment sums;
  Fragment result;
  uint32_t block;  ///< how many products of floats are added before each rounding
  arithmetic::Rounding rounding = arithmetic::Rounding::nearest;  ///< of doubles
  bool saturates = false;
  bool counts_differences = false;  ///< `.xor.popc`, and not `.and.popc`
};

}  // namespace kp::engine::units
