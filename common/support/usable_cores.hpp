#pragma once

#include <cstddef>

namespace kp {

/// The cores of the process's affinity mask, or fewer if a container's quota pays for no more.
size_t count_usable_cores();

}  // namespace kp
