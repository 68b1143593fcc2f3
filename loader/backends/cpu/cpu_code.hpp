#pragma once

#include <kernport/kernport_module.h>

#include <memory>

#include "device/code.hpp"

/// Kernels and variables, as the CPU device has them.
namespace kp {

ReadyKernel prepare_cpu_stub(const kp_function& function);

/// A module with no PTX loads too, and gives that as each kernel's obstacle.
std::unique_ptr<Module> load_cpu_module(const std::string& image, const std::string& name);

}  // namespace kp
