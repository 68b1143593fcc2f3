#pragma once

#include "backends/cpu/runtime/code.hpp"

/// What a kernel can ask of the device. These may let go of the lock.
namespace kp::runtime {

/// In one block.
uint32_t max_threads(Function& function);
uint32_t max_dynamic_shared(Function& function);

/// How many blocks of this size a multiprocessor holds at once; 0 if it cannot run one.
int blocks_per_core(Function& function, size_t threads, size_t dynamic_shared);

}  // namespace kp::runtime
