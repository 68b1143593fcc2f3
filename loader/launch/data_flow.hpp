#pragma once

#include "memory/step.hpp"

namespace kp {

/// For each step, the earlier ones that it must follow, less those that it follows through others.
using Dependencies = std::vector<std::vector<size_t>>;

/// Without `overlap`, each follows the one before.
Dependencies find_dependencies(const std::vector<Step>& steps, bool overlap);

}  // namespace kp
