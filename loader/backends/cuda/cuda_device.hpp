#pragma once

#include "cuda/driver.hpp"
#include "cuda/system.hpp"
#include "device/device.hpp"

namespace kp {

Device* start_cuda_device(const Gpu& gpu);

CUcontext context_of(const Device& gpu);

}  // namespace kp
