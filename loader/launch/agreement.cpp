#include "launch/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "values/scalar.hpp"

namespace kp {
namespace {

int fraction_bits(const Type& real) {
  switch (real.dtype) {
    case KP_FLOAT64: return 52;
    case KP_FLOAT32: return 23;
    case KP_FLOAT16: return 10;
    case KP_BFLOAT16: return 7;
    case KP_FLOAT8_E4M3FN: return 3;
    default: return 2;
  }
}

/// The same part of each element of two arrays.
struct Columns {
  std::span<const std::byte> reference;
  std::span<const std::byte> other;
  size_t stride;

  [[nodiscard]] bool reals_agree(const Type& real, size_t offset) const {
    const auto read = [&real](const std::byte& at) { return load_scalar(real, &at).as.real; };
    double largest = 0;
    for (size_t at = offset; at < reference.size(); at += stride) {
      if (const double x = read(reference[at]); std::isfinite(x))
        largest = std::max(largest, std::abs(x));
    }
    const double tolerance = largest * std::exp2(-fraction_bits(real) / 2.0);
    for (size_t at = offset; at < reference.size(); at += stride) {
      const double x = read(reference[at]);
      const double y = read(other[at]);
      if (x != y && !(std::abs(x - y) <= tolerance) && !(std::isnan(x) && std::isnan(y)))
        return false;
    }
    return true;
  }

  [[nodiscard]] bool agree(const Type& part, size_t offset) const {
    if (part.is_real()) return reals_agree(part, offset);
    if (part.kind == Kind::record) {
      return std::ranges::all_of(part.members, [&](const Member& field) {
        return agree(*field.type, offset + field.value);
      });
    }
    if (part.kind == Kind::array || part.kind == Kind::complex) {
      for (size_t at = 0; at < part.size; at += part.element->size) {
        if (!agree(*part.element, offset + at)) return false;
      }
      return true;
    }
    for (size_t at = offset; at < reference.size(); at += stride) {
      if (std::memcmp(&reference[at], &other[at], part.size) != 0) return false;
    }
    return true;
  }
};

}  // namespace

bool agree(const Type& type, std::span<const std::byte> reference,
           std::span<const std::byte> other) {
  return std::ranges::equal(reference, other) ||
         Columns{reference, other, type.size}.agree(type, 0);
}

}  // namespace kp
