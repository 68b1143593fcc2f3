#pragma once

#include "signature/model.hpp"

namespace kp {

/// The type that one of the CUDA Toolkit's names stands for: a 16-bit float, a complex number, a
/// vector or a texture. Null for any other name.
SharedType toolkit_type(const std::string& name);

}  // namespace kp
