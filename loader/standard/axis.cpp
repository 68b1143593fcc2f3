#include "standard/axis.hpp"

#include <fmt/ranges.h>

namespace kp {
namespace {

size_t product_of(Shape sizes) {
  size_t product = 1;
  for (const int64_t size : sizes) product *= static_cast<size_t>(size);
  return product;
}

}  // namespace

Axis::Axis(const Operation& operation, const Buffer& x, const kp_value& number)
    : shape_(x.shape()) {
  const auto given = operation.scalar<int64_t>(KP_INT64, number, "axis");
  const auto rank = std::ssize(shape_);
  if (rank == 0) operation.refuse(fmt::format("axis is {}, and x has no axes", given));
  if (given < -rank || given >= rank) {
    operation.refuse(fmt::format("axis is {}, and x has the shape ({}). Give one from {} to {}.",
                                 given, fmt::join(shape_, ", "), -rank, rank - 1));
  }
  number_ = static_cast<size_t>(given < 0 ? given + rank : given);
}

size_t Axis::outer() const { return product_of(Shape(shape_).first(number_)); }
size_t Axis::inner() const { return product_of(Shape(shape_).subspan(number_ + 1)); }

std::vector<int64_t> Axis::removed() const {
  std::vector<int64_t> shape = shape_;
  shape.erase(shape.begin() + static_cast<ptrdiff_t>(number_));
  return shape;
}

std::vector<int64_t> Axis::resized(size_t length) const {
  std::vector<int64_t> shape = shape_;
  shape[number_] = static_cast<int64_t>(length);
  return shape;
}

}  // namespace kp
