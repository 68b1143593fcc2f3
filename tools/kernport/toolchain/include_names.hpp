#pragma once

#include <optional>
#include <set>

#include "support/process.hpp"

namespace kp {

/// The header names that `files` write in #include and __has_include, in any branch.
std::set<std::string> include_names(const std::set<std::string>& files);

/// The files, and all that they may include from beside themselves or from `folders`. None if one
/// names a header by a macro.
std::optional<std::set<std::string>> reachable_files(Strings files, const Strings& folders);

/// Those of include_names that lead to a file, beside the one that includes it or in `folders`.
std::set<std::string> found_names(const std::set<std::string>& files, const Strings& folders);

}  // namespace kp
