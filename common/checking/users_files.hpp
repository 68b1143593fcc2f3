#pragma once

#include <string>

namespace kp::checking {

/// Whether a file that PTX names is the user's own. The CUDA toolkit's headers are not, wherever
/// they are installed, nor are the system's, a copy of CUB or Thrust, or Kernport's own files.
bool is_users(const std::string& file);

}  // namespace kp::checking
