#pragma once

#include "memory/buffer.hpp"

/// Finds what a kernel has changed in an uploaded array. A change is one of bits, so 0 and -0
/// differ, and a NaN does not differ from itself.
namespace kp {

/// Its elements in a buffer of a CPU device, which is itself if it is on one.
std::shared_ptr<Buffer> download(const std::shared_ptr<Buffer>& buffer);

/// Writes to `out` only the places where `after` differs from `before`. Another array, or another
/// thread, may be writing the rest.
void write_changes(std::span<const std::byte> before, const Buffer& after,
                   std::span<std::byte> out);

/// kp_host_array's `changed`.
std::shared_ptr<Buffer> changed_parts(std::span<const std::byte> before, const Buffer& after);

}  // namespace kp
