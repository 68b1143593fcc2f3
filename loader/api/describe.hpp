#pragma once

#include <string>

#include "call/bound.hpp"

namespace kp {

/// The JSON of the kp_*_describe functions.
std::string describe(const Type& type);
std::string describe(const KernelReference& reference);
std::string describe(Version& version);
std::string describe(const Device& device);
std::string describe(const ReadyKernel& kernel);
std::string describe(const Bound& bound);

/// The type that such JSON describes, which must hold no address.
const Type& described_type(const char* json);

/// One to a line.
std::string signatures_of(const Selection& selection);

}  // namespace kp
