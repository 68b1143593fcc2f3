#pragma once

#include "call/bound.hpp"
#include "call/exchange.hpp"

/// The usual launches on a GPU, with the least code and no counting of references: numbers and
/// buffers of just the declared types, for a kernel that has run there before. Each returns false,
/// with nothing done, for any other, which a Call then judges.
namespace kp {

bool launch_quickly(kp_kernel kernel, const kp_launch_options& options,
                    std::span<const kp_value> arguments);
bool launch_quickly(const kp_packet& packet, const kp_launch_options& options,
                    const std::byte* slots, InterpreterLock& lock);
bool launch_bound_quickly(kp_bound handle, kp_stream named);

}  // namespace kp
