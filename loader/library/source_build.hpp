#pragma once

#include <kernport/kernport.h>

#include <span>

#include "library/library.hpp"
#include "support/file.hpp"
#include "support/process.hpp"

namespace kp {

/// Loads the one path itself, or for sources their build in the cache. The `kernport` command does
/// the building, so no compiler and no CUDA starts in this process.
std::shared_ptr<Library> load_library(const Strings& paths,
                                      std::span<const kp_build_option> options);

}  // namespace kp
