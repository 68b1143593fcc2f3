#pragma once

#include <string>
#include <vector>

#include "model/devices.hpp"

namespace kp {

/// Starts CUDA in this process. A missing driver or GPU is an answer; a broken one is an Error.
CudaSystem query_cuda_system();

}  // namespace kp
