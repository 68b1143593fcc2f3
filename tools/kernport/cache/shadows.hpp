#pragma once

#include <map>

#include "model/cache/recipe.hpp"
#include "toolchain/preprocessed.hpp"

namespace kp {

/// Each place where a new header would be found before one that was read, and whether something is
/// there. A missing folder stands for all that could be in it.
std::map<std::string, bool> shadowing_places(const Recipe& recipe, const FilesRead& files);

}  // namespace kp
