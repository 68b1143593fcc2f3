#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cuda/atomic>

namespace cg = cooperative_groups;

__global__ void asserts(int bad_block) { assert(blockIdx.y != bad_block || threadIdx.x != 5); }

__global__ void traps() {
  __syncthreads();
  if (blockIdx.x == 1 && threadIdx.x == 3 && threadIdx.y == 2) __trap();
  __syncthreads();
}

// Block 0 spins for ever.
__global__ void traps_while_another_spins(int* flag) {
  if (blockIdx.x == 1) __trap();
  while (atomicAdd(flag, 0) == 0) {
  }
}

__global__ void warp_against_block() {
  if (threadIdx.x < 40)
    __syncthreads();
  else
    __syncwarp();
}

__global__ void mismatched_masks() { __syncwarp(threadIdx.x == 0 ? 0x3 : 0xffffffff); }
__global__ void lane_outside_mask(int* out) { *out = __shfl_sync(0x1, 1, 0); }

__global__ void one_block_leaves() {
  if (blockIdx.x != 2) cg::this_grid().sync();
}

// Each round, every block takes its neighbour's number.
__global__ void rotate_blocks(int* numbers, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  while (rounds-- > 0) {
    const int next = numbers[(blockIdx.x + 1) % gridDim.x];
    grid.sync();
    if (threadIdx.x == 0) numbers[blockIdx.x] = next;
    cg::sync(grid);
  }
}

// The threads write their numbers from the last to the first, each spinning for its turn.
__global__ void take_turns(int* turn, int* order) {
  const int own = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  while (atomicAdd(turn, 0) != own) {
  }
  order[own] = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(turn, 1);
}

__global__ void take_turns_with_libcudacxx(int* turn, int* order) {
  cuda::atomic_ref<int, cuda::thread_scope_device> shared_turn(*turn);
  const int own = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  while (shared_turn.load() != own) {
  }
  order[own] = blockIdx.x * blockDim.x + threadIdx.x;
  shared_turn.fetch_add(1);
}

__global__ void count_survivors(int* counts) {
  if (threadIdx.x % 3 == 0 || threadIdx.x / 32 == 1) return;
  counts[threadIdx.x] = __syncthreads_count(1);
}

__global__ void reverse_large(int* values, int n) {
  __shared__ int fixed[1000];
  extern __shared__ int rest[];
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    (i < 1000 ? fixed[i] : rest[i - 1000]) = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    values[n - 1 - i] = i < 1000 ? fixed[i] : rest[i - 1000];
}

__global__ void large_locals(int* out) {
  int own[20000];
  for (int i = 0; i < 20000; ++i) own[i] = threadIdx.x + i;
  __syncthreads();
  out[threadIdx.x] = own[19999 - out[threadIdx.x]];
}

__global__ void greets() { printf("thread %d of %s, %.1f\n", threadIdx.x, "two", 2.5f); }

__global__ void architecture(int* out) {
#if __CUDA_ARCH__ >= 700
  *out = 1;
#else
  *out = 2;
#endif
}
