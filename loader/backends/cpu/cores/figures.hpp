#pragma once

#include <cstdint>
#include <string>

#include "model/launch_limits.hpp"
#include "support/system_memory.hpp"
#include "support/text.hpp"
#include "support/worker_pool.hpp"

/// What the CPU device says of itself, to Kernport's users and to CUDA's host code alike.
namespace kp {

inline std::string cpu_name() { return "CPU, " + counted(WorkerPool::cores(), "core"); }

}  // namespace kp
