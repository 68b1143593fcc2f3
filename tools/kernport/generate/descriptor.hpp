#pragma once

#include "model/cache/recipe.hpp"
#include "signature/model.hpp"

namespace kp {

/// C source for kernport_module(). `architectures` lists the GPU code; empty if there is none.
std::string descriptor_text(const std::vector<Unit>& units, const Strings& architectures);

/// The symbols of the stubs that exist for a device.
Strings stub_symbols(const std::vector<Unit>& units, DeviceKind device);

}  // namespace kp
