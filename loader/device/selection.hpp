#pragma once

#include <optional>

#include "device/device.hpp"

namespace kp {

/// Each starts the device, and replaces one that has been reset.
Device& find_device(const DeviceRequest& request);
std::vector<Device*> list_devices();
/// The device of a thread that has selected no stream.
Device& first_device();

/// The same, as it last was; null if it has not been started.
[[gnu::visibility("hidden")]] inline std::atomic<Device*> started_device;
/// Those on which Kernport has done anything. It starts none.
std::vector<Device*> gpus_in_use();

}  // namespace kp
