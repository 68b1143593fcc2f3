#pragma once

#include "backends/cuda/context.hpp"
#include "cuda/system.hpp"
#include "device/device.hpp"

/// Loading code on a GPU: Device::prepare and Device::load_module.
namespace kp {

ReadyKernel prepare_cuda_stub(const Gpu& gpu, Context& context, const kp_function& function,
                              const Provenance& provenance);

/// `gpu` and `context` must outlive the module.
std::unique_ptr<Module> load_cuda_module(const Gpu& gpu, Context& context, const std::string& image,
                                         const std::string& name, const Provenance& provenance);

}  // namespace kp
