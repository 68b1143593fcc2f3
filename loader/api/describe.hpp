#pragma once

#include <string>

#include "library/library.hpp"

namespace kp {

/// The JSON of the kp_*_describe functions.
std::string describe(const Type& type);
std::string describe(const KernelReference& reference);
std::string describe(Version& version);

/// One to a line.
std::string signatures_of(const KernelReference& reference);

}  // namespace kp
