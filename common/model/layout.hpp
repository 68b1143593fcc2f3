#pragma once

#include <optional>
#include <string>

#include "model/type.hpp"

namespace kp {

/// How a type that a host has described, such as a NumPy record, differs in memory from one that a
/// library declares; nothing if the same bytes mean the same in both. The types' own names do not
/// count. A host describes an address as a uint64, and may leave any part opaque.
std::optional<std::string> layout_difference(const Type& stated, const Type& declared);

}  // namespace kp
