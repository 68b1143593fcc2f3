#pragma once

#include "standard/operation.hpp"

namespace kp {

/// Queues the conversion of a buffer to a new one of another dtype.
kp_value astype(Operation& operation);

}  // namespace kp
