#pragma once

#include <map>
#include <set>

#include "support/process.hpp"

/// The headers that NVRTC compiles with.
namespace kp {

/// The toolkit's folders of headers, for that NVRTC.
Strings nvrtc_include_folders(const fs::path& library);

/// NVRTC has no C or C++ library. These stand for the headers of those that a file of kernels
/// includes, and for those of CUDA's runtime that `folders` lack. A user's own header of such a
/// name comes first.
std::map<std::string, std::string> substitute_headers(const Strings& folders,
                                                      const std::set<std::string>& users_names);

}  // namespace kp
