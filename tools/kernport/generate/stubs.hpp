#pragma once

#include "signature/model.hpp"
#include "toolchain/diagnostics.hpp"

namespace kp {

/// The stub's symbol, such as "kernport_cuda_0_vadd".
std::string stub_symbol(const KernelInfo& kernel, DeviceKind device);
std::string resolver_symbol(const KernelInfo& kernel, DeviceKind device);
/// What a kernel's direct stubs call: it takes the sizes, the stream and the arguments' addresses.
std::string launcher_symbol(const KernelInfo& kernel);
/// Whether a stub takes the address of such a value, and not the value.
bool reaches_stub_by_address(const TypeInfo& type);
/// The name that a stub gives to the type of its function's address.
std::string stub_function_type(const KernelInfo& kernel);

/// The stubs of the kernels that can run on `device`, to follow the user's text.
std::string stub_definitions(const Unit& unit, DeviceKind device);

/// If `place` is in a stub, blocks its kernel with the error as the reason, and returns true.
bool block_stub_at(Unit& unit, DeviceKind device, const Place& place, const std::string& error);

/// Does that for each error in a compiler's output. False unless all of them are in stubs.
bool block_failed_stubs(Unit& unit, DeviceKind device, const std::string& output);

}  // namespace kp
