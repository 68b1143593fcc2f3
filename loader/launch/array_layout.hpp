#pragma once

#include <algorithm>
#include <numeric>

#include "memory/buffer.hpp"
#include "model/shape_rules.hpp"

namespace kp {

struct ArrayLayout {
  /// In elements.
  [[nodiscard]] int64_t stride(size_t axis) const {
    if (strides) return strides[axis] / item;
    const Shape inner = shape.subspan(axis + 1);
    return std::accumulate(inner.begin(), inner.end(), int64_t{1}, std::multiplies());
  }

  Shape shape;
  const int64_t* strides = nullptr;  ///< null if it is dense
  int64_t item = 1;                  ///< what a stride of one element is
  bool is_null = false;
};

/// An array under its rule. Its axes are the rule's.
struct RuledArray {
  [[nodiscard]] int64_t extent(size_t axis) const {
    const size_t last = layout.shape.size() + axis + 1 - array->axes.size();
    if (axis > 0 || last == 1) return layout.shape[last - 1];
    const Shape leading = layout.shape.first(last);
    return std::accumulate(leading.begin(), leading.end(), int64_t{1}, std::multiplies());
  }
  /// Of leading axes, that of the innermost with several elements; -1 if the others do not follow.
  [[nodiscard]] int64_t stride(size_t axis) const {
    size_t own = layout.shape.size() + axis + 1 - array->axes.size();
    if (axis > 0) return layout.stride(own - 1);
    while (own > 0 && layout.shape[own - 1] == 1) --own;
    if (own == 0) return 0;
    const int64_t inner = layout.stride(own - 1);
    for (int64_t next = inner; own-- > 0; next *= layout.shape[own]) {
      if (layout.shape[own] != 1 && layout.stride(own) != next) return -1;
    }
    return inner;
  }
  [[nodiscard]] bool has_elements() const { return std::ranges::count(layout.shape, 0) == 0; }

  const Shaping::Array* array;
  ArrayLayout layout;
};

}  // namespace kp
