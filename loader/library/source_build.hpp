#pragma once

#include <kernport/kernport.h>

#include <span>

#include "support/file.hpp"
#include "support/process.hpp"

namespace kp {

/// The kernel library for `paths`: the one path itself, or for sources their build in the cache.
/// The `kernport` command does the building, so no compiler and no CUDA starts in this process.
fs::path library_file_for(const Strings& paths, std::span<const kp_build_option> options);

}  // namespace kp
