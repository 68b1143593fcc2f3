#pragma once

#include <set>
#include <string>

namespace kp {

/// The header names that `files` write in #include and __has_include, in any branch.
std::set<std::string> include_names(const std::set<std::string>& files);

}  // namespace kp
