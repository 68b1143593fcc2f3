#pragma once

#include "signature/model.hpp"

namespace kp {

/// Makes one library of the units' kernels and variables: numbers them, keeps once what several
/// have from a shared header, and names apart the variables that are not one.
void settle_units(std::vector<Unit>& units, const Recipe& recipe);

}  // namespace kp
