#pragma once

#include "signature/model.hpp"
#include "toolchain/diagnostics.hpp"

/// Functions that give default arguments. Each repeats a declaration's expressions in its scope, so
/// the compiler works out the values.
namespace kp {

/// The symbol of the kp_default for one of the kernel's declarations.
std::string default_symbol(const KernelInfo& kernel, size_t declaration, DeviceKind device);
/// Those of them that exist for a device.
Strings default_symbols(const KernelInfo& kernel, DeviceKind device);

/// To follow the unit's stubs.
std::string default_definitions(const Unit& unit, DeviceKind device);

/// If `place` is in one of them, leaves that out from now on, and returns true.
bool drop_defaults_at(Unit& unit, DeviceKind device, const Place& place);

}  // namespace kp
