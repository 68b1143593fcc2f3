#pragma once

#include <optional>
#include <span>

#include "model/type.hpp"

namespace kp {

/// The index of an element in which two runs of a kernel disagree, if there is one. Reals may
/// differ by `tolerance` times the largest finite one of `reference` in that field. 0 stands for
/// what another order of a sum would make: the square root of their precision. A struct's padding
/// does not count.
std::optional<size_t> find_difference(const Type& type, std::span<const std::byte> reference,
                                      std::span<const std::byte> other, double tolerance = 0);

}  // namespace kp
