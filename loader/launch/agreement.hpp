#pragma once

#include <span>

#include "model/type.hpp"

namespace kp {

/// Whether two runs of a kernel have left the same elements of a type. Reals may differ as much as
/// another order of a sum would make them: by the square root of their precision, times the largest
/// finite one of `reference` in that field. A struct's padding does not count.
bool agree(const Type& type, std::span<const std::byte> reference,
           std::span<const std::byte> other);

}  // namespace kp
