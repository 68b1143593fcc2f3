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

using Place = std::optional<size_t>;

template <class Real>
double read_plain(const std::byte& at) {
  Real real;
  std::memcpy(&real, &at, sizeof real);
  return real;
}

/// The same part of each element of two arrays. Each function gives an element that differs.
struct Columns {
  std::span<const std::byte> reference;
  std::span<const std::byte> other;
  size_t stride;
  double tolerance;

  template <class Read>
  [[nodiscard]] Place compare_reals(const Type& real, size_t offset, Read read) const {
    double largest = 0;
    for (size_t at = offset; at < reference.size(); at += stride) {
      if (const double x = std::abs(read(reference[at])); x > largest && std::isfinite(x))
        largest = x;
    }
    const double most =
        largest * (tolerance > 0 ? tolerance : std::exp2(-fraction_bits(real) / 2.0));
    for (size_t at = offset; at < reference.size(); at += stride) {
      const double x = read(reference[at]);
      const double y = read(other[at]);
      if (!(std::abs(x - y) <= most) && x != y && !(std::isnan(x) && std::isnan(y)))
        return at / stride;
    }
    return std::nullopt;
  }

  [[nodiscard]] Place compare(const Type& part, size_t offset) const {
    if (part.is_real()) {
      return compare_reals(part, offset, [&part](const std::byte& at) {
        if (part.dtype == KP_FLOAT32) return read_plain<float>(at);
        return part.dtype == KP_FLOAT64 ? read_plain<double>(at) : load_scalar(part, &at).as.real;
      });
    }
    if (part.kind == Kind::record) {
      for (const Member& field : part.members) {
        if (const Place found = compare(*field.type, offset + field.value)) return found;
      }
    } else if (part.kind == Kind::array || part.kind == Kind::complex) {
      for (size_t at = 0; at < part.size; at += part.element->size) {
        if (const Place found = compare(*part.element, offset + at)) return found;
      }
    } else {
      for (size_t at = offset; at < reference.size(); at += stride) {
        if (std::memcmp(&reference[at], &other[at], part.size) != 0) return at / stride;
      }
    }
    return std::nullopt;
  }
};

}  // namespace

std::optional<size_t> find_difference(const Type& type, std::span<const std::byte> reference,
                                      std::span<const std::byte> other, double tolerance) {
  if (reference.empty() || std::memcmp(reference.data(), other.data(), reference.size()) == 0)
    return std::nullopt;
  return Columns{reference, other, type.size, tolerance}.compare(type, 0);
}

}  // namespace kp
