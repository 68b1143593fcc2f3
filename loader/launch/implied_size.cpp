#include "launch/implied_size.hpp"

#include <numeric>

#include "support/error.hpp"

namespace kp {
namespace {

[[noreturn]] void refuse(const std::string& kernel, const std::string& reason) {
  fail(KP_ARGUMENT_ERROR,
       "{}: the launch has no size, and {}. Give threads: (in Python, threads=), or both grid and "
       "block.",
       kernel, reason);
}

/// In the kernel's own units: twelve floats are four for a float3*.
size_t length_of(const std::string& kernel, const Encoder::Array& array) {
  const dlpack::Tensor* tensor = array.tensor;
  if (!array.buffer && !tensor) return 0;
  const Shape shape =
      tensor ? Shape(tensor->shape, static_cast<size_t>(tensor->rank)) : array.buffer->shape();
  const size_t item = tensor ? tensor->bits / 8U : array.buffer->type().size;
  const size_t size = item * static_cast<size_t>(std::accumulate(shape.begin(), shape.end(),
                                                                 int64_t{1}, std::multiplies()));
  const size_t length = size / (array.target->size != 0 ? array.target->size : item);
  if (array.target->kind == Kind::named && array.target->size == 0)
    refuse(kernel, "the size of a " + array.target->name + " is not known");
  if (shape.size() > 1 && static_cast<size_t>(shape[0]) != length)
    refuse(kernel, "an array has more than one axis");
  return length;
}

}  // namespace

int64_t implied_size(const std::string& kernel, std::span<const Encoder::Array> arrays,
                     const Limits& limits) {
  if (arrays.empty()) refuse(kernel, "no array to take one from");
  const size_t length = length_of(kernel, arrays[0]);
  for (const Encoder::Array& array : arrays.subspan(1)) {
    if (const size_t other = length_of(kernel, array); other != length)
      refuse(kernel, fmt::format("its arrays differ in length ({} and {})", length, other));
  }
  if (length > limits.threads) {
    refuse(kernel, fmt::format("its arrays' length, {}, is more than the {} threads of a block",
                               length, limits.threads));
  }
  return static_cast<int64_t>(length);
}

}  // namespace kp
