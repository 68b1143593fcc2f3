#pragma once

#include "cuda/system.hpp"
#include "device/device.hpp"

namespace kp {

Device* start_cuda_device(const Gpu& gpu);

}  // namespace kp
