#pragma once

#include <string>

#include "launch/bound.hpp"

namespace kp {

/// The JSON of the kp_*_describe functions.
std::string describe(const Type& type);
std::string describe(const KernelHandle& handle);
std::string describe(Build& build);
std::string describe(const Device& device);
std::string describe(const ReadyKernel& kernel);
std::string describe(const Bound& bound);

/// The type that such JSON describes, which must hold no address.
const Type& described_type(const char* json);

/// One to a line.
std::string signatures_of(Kernels kernels);

}  // namespace kp
