// Runs a block's threads, and gives each its coordinates.
#pragma once

#include <kernport/kernport_module.h>
#include <vector_types.h>

// Hidden, and written only here, so the compiler keeps them in registers in a kernel's loop.
inline thread_local uint3 threadIdx;
inline thread_local uint3 blockIdx;
inline thread_local dim3 blockDim;
inline thread_local dim3 gridDim;
inline constexpr int warpSize = 32;

namespace kernport_cpu {

template <class Thread>
[[gnu::flatten]] void run_threads(kp_cpu_block* block) {
  const Thread thread = *static_cast<const Thread*>(block->arguments);
  const kp_launch& launch = *block->launch;
  const dim3 size(launch.block[0], launch.block[1], launch.block[2]);
  gridDim = dim3(launch.grid[0], launch.grid[1], launch.grid[2]);
  blockDim = size;
  blockIdx = {block->index[0], block->index[1], block->index[2]};
  for (unsigned z = 0; z < size.z; ++z) {
    for (unsigned y = 0; y < size.y; ++y) {
      for (unsigned x = 0; x < size.x; ++x) {
        threadIdx = {x, y, z};
        thread();
      }
    }
  }
}

template <class Thread>
int32_t run_grid(const kp_launch& launch, const Thread& thread) {
  return launch.host->launch_cpu(&launch, run_threads<Thread>, &thread, sizeof thread);
}

}  // namespace kernport_cpu
