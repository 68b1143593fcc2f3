#pragma once

#include "signature/model.hpp"

/// A direct stub is what a program calls with no loader. docs/declarations.md has their names and
/// their calling convention, which must not change.
namespace kp {

/// The identifiers of each of a library's functions: its name, such as "ns__scale__float", and its
/// name with its parameters' types. One that two functions would share is left out.
std::vector<Strings> function_identifiers(const std::vector<const KernelInfo*>& functions);

/// Such as "kernport_launch_vadd", or "kernport_call_sum" for a host function.
std::string direct_symbol(const KernelInfo& function, const std::string& identifier);

/// The parameters that a kernel's direct stub has before the kernel's own.
inline constexpr const char* launch_parameters =
    "uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, uint32_t block_x, uint32_t block_y, "
    "uint32_t block_z, uint32_t shared, void* stream";

/// Whether a host function has a result other than a cudaError_t, which is the stub's status.
bool has_result(const KernelInfo& function);

struct DirectStubs {
  std::string text;  ///< C, to follow the library's description
  Strings symbols;
};

/// Those of the functions that run on a GPU.
DirectStubs direct_stubs(const std::vector<Unit>& units);

}  // namespace kp
