#pragma once

#include <optional>

#include "device/cuda/system.hpp"
#include "device/device.hpp"

namespace kp {

/// What KERNPORT_DEVICE asks for.
struct DeviceRequest {
  static DeviceRequest from_environment();

  /// The GPU that meets the request, or none for the CPU. Fails if a GPU was named and is missing.
  [[nodiscard]] std::optional<Gpu> choose(const CudaSystem& system) const;

  std::optional<DeviceKind> kind;
  int index = 0;
};

/// The calling thread's device. The first call starts it.
Device& current_device();

/// The same, or null if it has not been started.
Device* started_device();

}  // namespace kp
