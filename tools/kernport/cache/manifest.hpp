#pragma once

#include <array>
#include <ctime>
#include <optional>

#include "build/options.hpp"
#include "build/preprocessed.hpp"

namespace kp {

/// The state of the file system that a cached library was built from.
///
/// It lists the library and the user's files by content, the system's files by stat, and each
/// place where a new header would shadow one of them.
/// None if a file has changed since `start`, so that it may not be what the compiler read.
std::optional<std::string> make_manifest(const Recipe& recipe, const FilesRead& files,
                                         const fs::path& library, const timespec& start);

/// The manifest's library, if all that it lists is unchanged. None too if it is missing or damaged.
std::optional<fs::path> cached_library(const fs::path& manifest);

/// The variables that add to the host compiler's search for headers.
inline constexpr std::array include_variables{"CPATH", "CPLUS_INCLUDE_PATH"};

}  // namespace kp
