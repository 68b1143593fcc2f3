#pragma once

#include "library/kernel_handle.hpp"
#include "model/cache/standard_builds.hpp"

/// The libraries of the standard kernels. Each is loaded once: from KERNPORT_STD or the package if
/// it has been built ahead of time, and otherwise from its source, through the cache.
namespace kp {

/// Null for a type that they do not compute in.
inline const StandardElement* standard_element_of(const Type& type) {
  return find_standard_element(type.dtype, &StandardElement::code);
}

KernelHandle& find_standard_kernel(const StandardBuild& build, const std::string& name,
                                   const Device& device);

/// Starts no device.
void preload_standard(const StandardElement& element);

}  // namespace kp
