#include "launch/implied_size.hpp"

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
  if (!array.buffer) return 0;
  const size_t unit = array.target->size != 0 ? array.target->size : array.buffer->type().size;
  const size_t length = array.buffer->size / unit;
  if (array.target->kind == Kind::named && array.target->size == 0)
    refuse(kernel, "the size of a " + array.target->name + " is not known");
  const auto& shape = array.buffer->shape();
  if (shape.size() > 1 && static_cast<size_t>(shape[0]) != length)
    refuse(kernel, "an array has more than one axis");
  return length;
}

}  // namespace

int64_t implied_size(const std::string& kernel, std::span<const Encoder::Array> arrays,
                     const Limits& limits) {
  if (arrays.empty()) refuse(kernel, "no array to take one from");
  const size_t length = length_of(kernel, arrays[0]);
  for (const Encoder::Array& array : arrays) {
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
