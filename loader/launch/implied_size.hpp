#pragma once

#include "model/launch_limits.hpp"
#include "values/encoder.hpp"

namespace kp {

/// The threads of a launch that gives no size: the length that all its arrays have. Fails with an
/// ArgumentError unless they have one axis, one length, and fit in a block.
int64_t implied_size(const std::string& kernel, std::span<const Encoder::Array> arrays,
                     const Limits& limits);

}  // namespace kp
