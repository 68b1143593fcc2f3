// Barriers that some threads miss, and warp operations with lanes that take no part.

#include "common.cuh"

__global__ void barrier_in_a_guard(float* x, int n, bool bug) {
  const int i = global_id();
  if (i < n || !bug) {
    __syncthreads();  // <- bug
  }
  if (i < n) x[i] = 1;
}

__global__ void barrier_in_a_tree(int* out, bool bug) {
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x < step || !bug) {
      out[threadIdx.x] += step;
      __syncthreads();  // <- bug
    }
  }
  out[threadIdx.x] += 1;
}

__global__ void warp_goes_past(int* out, bool bug, bool mirror) {
  if (thread_id(mirror) < 32 || !bug) __syncthreads();  // <- bug
  out[threadIdx.x] = 1;
}

__global__ void barrier_on_each_side(int* out, bool bug, bool mirror) {
  if (bug ? thread_id(mirror) < 32 : blockIdx.x == 0) {
    out[global_id()] = 1;
    __syncthreads();  // <- bug
  } else {
    __syncthreads();  // <- other
    out[global_id()] = 2;
  }
}

__global__ void uneven_loop(float* x, int n, bool bug) {
  for (int i = threadIdx.x; (bug ? i : i - threadIdx.x) < n; i += blockDim.x) {
    if (i < n) x[i] = i;
    __syncthreads();  // <- bug
  }
  x[n + threadIdx.x] = 1;
}

__global__ void skips_a_round(const int* x, int* out, bool bug) {
  for (int round = 0; round < 4; ++round) {
    if (x[bug ? threadIdx.x : 0] == round) continue;
    __syncthreads();  // <- bug
    out[threadIdx.x] += round;
  }
}

__global__ void rows_of_a_block(int* out, bool bug) {
  if (threadIdx.y < 3 || !bug) __syncthreads();  // <- bug
  out[threadIdx.y * blockDim.x + threadIdx.x] = 1;
}

__global__ void one_small_block(int* out, bool bug) {
  if (!bug || blockIdx.x != 5 || threadIdx.x != 2) __syncthreads();  // <- bug
  out[global_id()] = 1;
}

__device__ __noinline__ int count_in_block(bool flag) {
  return __syncthreads_count(flag);  // <- bug
}
__global__ void barrier_in_a_function(int* out, bool bug) {
  int count = 0;
  if (threadIdx.x % 2 == 0 || !bug) count = count_in_block(true);
  out[threadIdx.x] = count;
}

__global__ void returns_early(int* out, int n) {
  if (global_id() >= n) return;
  __syncthreads();
  out[global_id()] = 1;
}

__global__ void returns_in_a_loop(int* out) {
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x >= step) return;
    out[threadIdx.x] += step;
    __syncthreads();
  }
}

__global__ void blocks_differ(int* out) {
  for (int round = 0; round < blockIdx.x; ++round) __syncthreads();
  if (blockIdx.x % 2) __syncthreads();
  out[global_id()] = 1;
}

__global__ void specialised_warps(int* out) {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
  } else if (threadIdx.x < 64) {
    out[threadIdx.x] = 1;
    asm volatile("bar.sync 1, 64;" ::: "memory");
  }
  out[threadIdx.x] += 1;
}

__global__ void warp_against_block(int* out, bool bug) {
  if (threadIdx.x < 40 || !bug) {
    __syncthreads();  // <- bug
  } else {
    __syncwarp();
  }
  out[threadIdx.x] = 1;
}

__global__ void sums_exited_lanes(const int* x, int* out, int n, bool bug) {
  const int t = threadIdx.x;
  if (bug && t >= n) return;
  int sum = t < n ? x[t] : 0;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);  // <- bug
  if (t == 0) *out = sum;
}

__global__ void short_last_warp(int* out, bool bug) {
  const int t = threadIdx.x;
  out[t] = __shfl_sync(__activemask(), t, bug ? 31 : 0) + 1;  // <- bug
}

__global__ void source_outside_mask(int* out, bool bug) {
  const int t = threadIdx.x;
  if (t < 16) out[t] = __shfl_xor_sync(0xffff, t, bug ? 16 : 8);  // <- bug
}

__device__ void wait_if(bool waits) {
  int frame[2] = {0, 0};
  frame[waits] = 1;
  if (frame[1] != 0) __syncthreads();  // <- bug
}
__global__ void returns_past_a_barrier(int* out, bool bug) {
  wait_if(threadIdx.x < 32 || !bug);
  out[threadIdx.x] = 1;  // <- other
}

__global__ void shuffle_decides(int* out, bool bug) {
  const int t = threadIdx.x;
  if (t >= 8) return;
  const double next = __shfl_down_sync(0xff, 1.0 * t, 1, bug ? 32 : 8);  // <- bug
  if (next > 3) atomicAdd(out, 1);
}

__global__ void caller_outside_mask(int* out, bool bug) {
  out[threadIdx.x] = __shfl_sync(bug ? 0xffff : ~0U, threadIdx.x, 0);  // <- bug
}

__global__ void masks_disagree(int* out, bool bug) {
  __syncwarp(bug && threadIdx.x == 0 ? 0x3 : ~0U);  // <- bug
  out[threadIdx.x] = 1;
}

__global__ void discards_absent_lanes(const int* x, int* out, int n) {
  const int t = threadIdx.x;
  const unsigned mask = __ballot_sync(~0U, t < n);
  if (t >= n) return;
  int sum = x[t];
  for (int step = 16; step > 0; step /= 2) {
    const int other = __shfl_down_sync(mask, sum, step);
    if (t + step < n) sum += other;
  }
  if (t == 0) *out = sum;
}

// Lanes past the first add what absent lanes gave them, but that never reaches the first.
__global__ void only_the_first_counts(const int* x, int* out) {
  int sum = x[threadIdx.x];
  for (int step = 4; step > 0; step /= 2) sum += __shfl_down_sync(0xff, sum, step);
  if (threadIdx.x == 0) *out = sum;
}

__global__ void shuffles_on_each_side(int* out) {
  const int t = threadIdx.x;
  if (t % 2) {
    out[t] = __shfl_sync(~0U, t, 0);
  } else {
    out[t] = 2 * __shfl_sync(~0U, t + 1, 1);
  }
}
