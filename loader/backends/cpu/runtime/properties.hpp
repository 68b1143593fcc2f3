#pragma once

#include <driver_types.h>

namespace kp::runtime {

/// The width of a texture over linear memory.
constexpr int max_linear_texels = 1 << 28;

/// The CPU as a device of compute capability 8.0, with a multiprocessor for each core.
const cudaDeviceProp& properties();

/// Refuses any number but 0, that of the only device.
void require_device(int device);

/// Refuses a location that is neither the device nor the host.
void require_location(const cudaMemLocation& location);

}  // namespace kp::runtime
