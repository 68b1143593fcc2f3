#pragma once

#include "standard/operation.hpp"

namespace kp {

/// One axis of a buffer, which the kernels see as the middle one of (outer, length, inner).
class Axis {
 public:
  /// Checks the number, which counts from the end if it is negative.
  Axis(const Operation& operation, const Buffer& x, const kp_value& number);
  /// All the elements, as one axis.
  explicit Axis(const Buffer& x) : shape_{static_cast<int64_t>(x.length())} {}

  [[nodiscard]] size_t number() const { return number_; }
  [[nodiscard]] size_t length() const { return static_cast<size_t>(shape_[number_]); }
  /// The products of the sizes before it, and after it.
  [[nodiscard]] size_t outer() const;
  [[nodiscard]] size_t inner() const;

  /// The buffer's shape without this axis, and with another length for it.
  [[nodiscard]] std::vector<int64_t> removed() const;
  [[nodiscard]] std::vector<int64_t> resized(size_t length) const;

 private:
  std::vector<int64_t> shape_;
  size_t number_ = 0;
};

}  // namespace kp
