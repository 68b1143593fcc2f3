#pragma once

#include "model/cache/recipe.hpp"

namespace kp::commands {

/// The file to load for a kernel library, a code image, or a source, which is built in the cache.
fs::path library_file(const fs::path& given);

/// The JSON of kp_library_describe. `signatures` tell a code image's types.
std::string describe_library(const fs::path& file, const Strings& signatures);

}  // namespace kp::commands
