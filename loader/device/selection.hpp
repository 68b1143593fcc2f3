#pragma once

#include <optional>

#include "device/cuda/system.hpp"
#include "device/device.hpp"

namespace kp {

/// A device that is asked for by name.
struct DeviceRequest {
  /// What KERNPORT_DEVICE asks for.
  static DeviceRequest from_environment();
  /// "cpu", "cuda", "cpu:N" or "cuda:N".
  static DeviceRequest from_id(const std::string& id);
  static DeviceRequest from_id_or_environment(const std::string& id) {
    return id.empty() ? from_environment() : from_id(id);
  }

  /// The GPU that meets the request, or none for the CPU. Fails if a GPU was named and is missing.
  [[nodiscard]] std::optional<Gpu> choose(const CudaSystem& system) const;

  std::optional<DeviceKind> kind;
  int index = 0;
  bool by_environment = false;
};

/// Tells the user, who asked for no device, why it is the CPU.
void announce_cpu(const CudaSystem& system);

/// Each starts the device, and replaces one that has been reset.
Device& find_device(const DeviceRequest& request);
std::vector<Device*> list_devices();
/// The device of a thread that has selected no stream.
Device& first_device();

/// The same, as it last was; null if it has not been started.
Device* started_device();
/// Those on which Kernport has done anything. It starts none.
std::vector<Device*> gpus_in_use();

}  // namespace kp
