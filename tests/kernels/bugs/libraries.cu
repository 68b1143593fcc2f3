// Bugs in uses of the toolkit's headers. A finding names the user's line, and not the header's.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "common.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;
using DeviceBarrier = cuda::barrier<cuda::thread_scope_device>;
using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void pairs_of_halves(half* x, int n, bool bug) {
  const int i = global_id();
  if (i < (n + bug) / 2) reinterpret_cast<half2*>(x)[i] = __float2half2_rn(1);  // <- bug
}

__global__ void neighbouring_halves(half* x, bool bug, bool mirror) {
  const int t = thread_id(mirror);
  x[t] = __int2half_rn(t);               // <- bug
  if (t == 2) x[2 + bug] = half(100.f);  // <- other
}

__global__ void half_atomics(half* totals) { atomicAdd(&totals[global_id() % 3], half(1.f)); }

__global__ void tiles_of_a_warp(int* out, bool bug, bool mirror) {
  __shared__ int held[64];
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  tile.sync();
  out[t] = held[t ^ (bug ? 8 : 4)];  // <- other
}

__global__ void tiles_of_two_warps(int* out, bool bug) {
  __shared__ int held[128];
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int t = threadIdx.x;
  held[t] = t;  // <- bug
  if (!bug) tile.sync();
  out[t] = held[t ^ 32];  // <- other
}

__global__ void coalesced(int* out, bool bug) {
  __shared__ int held[32];
  const int t = threadIdx.x;
  held[t] = t;  // <- bug
  if (t % 2) return;
  cg::coalesced_threads().sync();
  out[t] = held[t ^ (bug ? 1 : 2)];  // <- other
}

__global__ void group_in_a_guard(int* out, bool bug) {
  if (threadIdx.x < 50 || !bug) cg::this_thread_block().sync();  // <- bug
  out[threadIdx.x] = 1;
}

__global__ void grid_sync(int* x, int* out, bool bug, bool mirror) {
  const int i = global_id(mirror), n = gridDim.x * blockDim.x;
  for (int round = 1; round <= 3; ++round) {
    x[i] = i + round;  // <- bug
    cg::this_grid().sync();
    out[i] += x[n - 1 - i];  // <- other
    if (!bug) cg::this_grid().sync();
  }
}

__global__ void split_grid_sync(int* x, int* out, bool bug, bool mirror) {
  const auto grid = cg::this_grid();
  const int i = global_id(mirror);
  if (i == 0) *x = 1;  // <- bug
  auto token = grid.barrier_arrive();
  if (bug && i == grid.size() - 1) *out = *x;  // <- other
  grid.barrier_wait(std::move(token));
  if (i == grid.size() - 1) *out += *x;
}

__global__ void barrier_phases(int* out, int rounds, bool bug, bool mirror) {
  __shared__ int held[128];
  __shared__ BlockBarrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  const int t = thread_id(mirror), half = blockDim.x / 2;
  if (t < half) {
    for (int round = 0; round < rounds; ++round) {
      held[t] = round;  // <- bug
      barrier.arrive_and_wait();
      if (!bug) barrier.arrive_and_wait();
    }
  } else {
    for (int round = 0; round < rounds; ++round) {
      barrier.arrive_and_wait();
      out[t] += held[t - half];  // <- other
      if (!bug) barrier.arrive_and_wait();
    }
  }
}

template <class Barrier>
__device__ void hand_over(int t, int count, int* held, int* out, bool bug, Barrier wait) {
  if (t < count / 2) {
    for (int round = 0; round < 2; ++round) {
      held[t] = round;  // <- bug
      wait();
      if (!bug) wait();
    }
  } else {
    for (int round = 0; round < 2; ++round) {
      wait();
      out[t] += held[t - count / 2];  // <- other
      if (!bug) wait();
    }
  }
}
__global__ void phases_of_a_tile(int* held, int* out, bool bug, bool mirror) {
  const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  const int t = global_id(mirror), first = t / 128 * 128;
  hand_over(t - first, 128, held + first, out + first, bug, [&] { tile.sync(); });
}
__global__ void phases_in_global_memory(int* held, int* out, bool bug, bool mirror) {
  __align__(8) static __device__ char room[sizeof(DeviceBarrier)];
  auto* barrier = reinterpret_cast<DeviceBarrier*>(room);
  const int count = gridDim.x * blockDim.x;
  if (global_id() == 0) init(barrier, count);
  cg::this_grid().sync();
  hand_over(global_id(mirror), count, held, out, bug, [&] { barrier->arrive_and_wait(); });
}
__global__ void phases_of_a_block_barrier(int* held, int* out, bool bug, bool mirror) {
  __align__(8) static __device__ char room[sizeof(BlockBarrier)];
  auto* barrier = reinterpret_cast<BlockBarrier*>(room);
  if (threadIdx.x == 0) init(barrier, blockDim.x);
  __syncthreads();
  hand_over(thread_id(mirror), blockDim.x, held, out, bug, [&] { barrier->arrive_and_wait(); });
}
__global__ void phases_of_a_shared_barrier(int* held, int* out, bool bug, bool mirror) {
  __shared__ DeviceBarrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  hand_over(thread_id(mirror), blockDim.x, held, out, bug, [&] { barrier.arrive_and_wait(); });
}

__global__ void sync_of_another_tile(int* out, bool bug, bool mirror) {
  __shared__ int held[256];
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int t = thread_id(mirror);
  if (t < 64) held[t] = t;  // <- bug
  tile.sync();
  tile.sync();
  if (t / 64 == bug) out[t] = held[t % 64 ^ 32];  // <- other
}

__global__ void collectives_of_tiles(int* out) {
  __shared__ int held[256];
  const auto block = cg::this_thread_block();
  const auto large = cg::tiled_partition<128>(block);
  const auto small = cg::tiled_partition<64>(block);
  int value = threadIdx.x;
  for (int round = 0; round < 3; ++round) {
    held[threadIdx.x] = value;
    value = cg::reduce(large, value, cg::plus<int>()) + held[threadIdx.x ^ 64];
    value += large.shfl(value, 40 * round) + small.any(value % 2);
    value = cg::inclusive_scan(small, value) % 1000;
  }
  out[global_id()] = value;
}

__global__ void release(int* data, int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    *data = 42;  // <- bug
    DeviceAtomic(*flag).store(1, bug ? cuda::memory_order_relaxed : cuda::memory_order_release);
  } else if (global_id(mirror) == gridDim.x * blockDim.x - 1) {
    while (DeviceAtomic(*flag).load(cuda::memory_order_acquire) == 0) {
    }
    *out = *data;  // <- other
  }
}

__global__ void release_fence(int* data, int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    *data = 42;  // <- bug
    const auto scope = bug ? cuda::thread_scope_block : cuda::thread_scope_device;
    cuda::atomic_thread_fence(cuda::memory_order_release, scope);
    DeviceAtomic(*flag).store(1, cuda::memory_order_relaxed);
  } else if (global_id(mirror) == gridDim.x * blockDim.x - 1) {
    DeviceAtomic(*flag).wait(0, cuda::memory_order_acquire);
    *out = *data;  // <- other
  }
}

__global__ void atomic_ref_scope(int* counts, bool bug) {
  const cuda::atomic_ref<int, cuda::thread_scope_block> count(counts[bug ? 0 : blockIdx.x]);
  count.fetch_add(1, cuda::memory_order_relaxed);  // <- bug <- other
}

__global__ void atomic_ref_overrun(int* counts, int n, bool bug) {
  if (threadIdx.x < n + bug) DeviceAtomic(counts[threadIdx.x]).fetch_add(1);  // <- bug
}

__global__ void atomic_floats(float* most, unsigned char* counts) {
  cuda::atomic_ref<float, cuda::thread_scope_device>(*most).fetch_max(global_id());
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(counts[global_id() % 4]).fetch_add(1);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn(1);
__global__ void semaphore(int* total, bool bug) {
  turn.acquire();
  if (bug) turn.release();
  *total += global_id() + 1;  // <- bug <- other
  if (!bug) turn.release();
}

__global__ void split_barrier(int* out, bool bug, bool mirror) {
  __shared__ BlockBarrier barrier;
  __shared__ int held[64];
  const int t = thread_id(mirror);
  if (t == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    held[t] = t + round;  // <- bug
    auto token = barrier.arrive();
    if (!bug) barrier.wait(std::move(token));
    out[t] += held[63 - t];  // <- other
    if (bug) barrier.wait(std::move(token));
    barrier.arrive_and_wait();
  }
}

__global__ void copy_not_awaited(const int* x, int* out, bool bug) {
  __shared__ int staged[64];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&staged[t], &x[t], sizeof(int));  // <- bug
  __pipeline_commit();
  if (!bug) __pipeline_wait_prior(0);
  __syncthreads();
  out[t] = staged[t];  // <- other
  __pipeline_wait_prior(0);
}

__global__ void copy_of_another_thread(const int* x, int* out, bool bug, bool mirror) {
  __shared__ int staged[64];
  const int t = thread_id(mirror);
  __pipeline_memcpy_async(&staged[t], &x[t], sizeof(int));  // <- bug
  __pipeline_commit();
  if (bug) __syncthreads();
  __pipeline_wait_prior(0);
  if (!bug) __syncthreads();
  out[t] = staged[63 - t];  // <- other
}

__global__ void waits_for_the_wrong_stage(const int* x, int* out, bool bug) {
  __shared__ int staged[2][64];
  const int t = threadIdx.x;
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&staged[stage][t], &x[64 * stage + t], sizeof(int));  // <- bug
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  out[t] = staged[bug][t];  // <- other
  __pipeline_wait_prior(0);
}

__global__ void copy_overrun(const int* x, int* out, bool bug) {
  __shared__ int staged[64];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&staged[t], &x[t + bug], sizeof(int));  // <- bug
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[t] = staged[t];
}

__global__ void group_copy(const int* x, int* out, bool bug) {
  __shared__ __align__(16) int staged[64];
  const auto block = cg::this_thread_block();
  cg::memcpy_async(block, staged, x, cuda::aligned_size_t<16>(sizeof staged));  // <- bug
  bug ? block.sync() : cg::wait(block);
  out[threadIdx.x] = staged[63 - threadIdx.x];  // <- other
  cg::wait(block);
}

__global__ void barrier_copy(const int* x, int* out, bool bug) {
  __shared__ BlockBarrier barrier;
  __shared__ int staged[64];
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(&staged[t], &x[t], cuda::aligned_size_t<4>(4), barrier);  // <- bug
  bug ? __syncthreads() : barrier.arrive_and_wait();
  out[t] = staged[63 - t];  // <- other
  barrier.arrive_and_wait();
}

__global__ void block_pipeline(const int* x, int* out, bool bug) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ int staged[2][64];
  auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state);
  const int t = threadIdx.x;
  const cuda::aligned_size_t<4> size(4);
  for (int fetched = 0, used = 0; used < 5; ++used) {
    for (; fetched < min(used + 2, 5); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&staged[fetched % 2][t], &x[64 * fetched + t], size, pipeline);  // <- bug
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    if (bug) pipeline.consumer_release();
    out[t] += staged[used % 2][63 - t];  // <- other
    if (!bug) pipeline.consumer_release();
  }
}

using Left = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using Right = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__global__ void matrix_overrun(const half* a, const half* b, float* c, bool bug) {
  Left left;
  Right right;
  Sums sums;
  wmma::fill_fragment(sums, 0);
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b + 16 * bug, 16);  // <- bug
  wmma::mma_sync(sums, left, right, sums);
  wmma::store_matrix_sync(c, sums, 16, wmma::mem_row_major);
}

__global__ void matrix_not_filled(const half* a, const half* b, float* c, bool bug) {
  Left left;
  Right right;
  Sums sums;
  if (!bug) wmma::load_matrix_sync(sums, c, 16, wmma::mem_row_major);
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sums, left, right, sums);
  wmma::store_matrix_sync(c, sums, 16, wmma::mem_row_major);  // <- bug
}

__global__ void matrix_staged(float* c, bool bug, bool mirror) {
  __shared__ __align__(32) float tile[256];
  const int t = thread_id(mirror);
  Sums sums;
  wmma::fill_fragment(sums, 1);
  if (t < 32) wmma::store_matrix_sync(tile, sums, 16, wmma::mem_row_major);  // <- bug
  if (!bug) __syncthreads();
  if (t >= 32) c[t] = tile[t];  // <- other
}
