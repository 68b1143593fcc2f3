#pragma once

#include "backends/cuda/context.hpp"
#include "device/device.hpp"

namespace kp {

/// As Device::create_sampler.
std::unique_ptr<Sampler> create_cuda_sampler(Context& context, const kp_cpu_texture& layout);

}  // namespace kp
