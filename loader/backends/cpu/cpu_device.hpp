#pragma once

#include "device/device.hpp"

namespace kp {

Device* start_cpu_device(int index);

}  // namespace kp
