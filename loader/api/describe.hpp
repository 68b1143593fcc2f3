#pragma once

#include <string>

#include "library/version.hpp"

namespace kp {

/// The JSON of the kp_*_describe functions.
std::string describe(const Kernel& kernel);
std::string describe(Version& version);

}  // namespace kp
