#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

template <class T>
__device__ T strided_sum(const T* in, int n) {
  T sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += in[i];
  return sum;
}

template <class T>
__device__ T tree_sum(T value) {
  extern __shared__ __align__(8) unsigned char memory[];
  T* partial = reinterpret_cast<T*>(memory);
  partial[threadIdx.x] = value;
  for (unsigned step = blockDim.x / 2; __syncthreads(), step > 0; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  return partial[0];
}

template <class T>
__global__ void sum_tree(const T* in, T* total, int n) {
  const T sum = tree_sum(strided_sum(in, n));
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
template __global__ void sum_tree(const int*, int*, int);
template __global__ void sum_tree(const double*, double*, int);

__device__ int warp_sum(int value) {
  for (int flip = 16; flip > 0; flip /= 2) value += __shfl_xor_sync(~0U, value, flip);
  return value;
}

__global__ void sum_shuffle(const int* in, int* total, int n) {
  __shared__ int of_warp[32];
  const int sum = warp_sum(strided_sum(in, n));
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const int all = warp_sum(threadIdx.x < blockDim.x / 32 ? of_warp[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(total, all);
}

__global__ void sum_tiles(const int* in, int* total, int n) {
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  const int sum = cg::reduce(tile, strided_sum(in, n), cg::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(total, sum);
}

__device__ unsigned blocks_done;
__device__ int block_sums[256];

__global__ void sum_last_block(const int* in, int* total, int n) {
  const int sum = tree_sum(strided_sum(in, n));
  bool last = false;
  if (threadIdx.x == 0) {
    block_sums[blockIdx.x] = sum;
    __threadfence();
    last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
  }
  if (!__syncthreads_or(last)) return;
  const int all = tree_sum(threadIdx.x < gridDim.x ? __ldcg(block_sums + threadIdx.x) : 0);
  if (threadIdx.x == 0) *total = all;
}

__global__ void sum_grid(const int* in, int* total, int n) {
  const cg::grid_group grid = cg::this_grid();
  const int sum = tree_sum(strided_sum(in, n));
  if (threadIdx.x == 0) block_sums[grid.block_rank()] = sum;
  grid.sync();
  if (grid.thread_rank() != 0) return;
  for (unsigned i = 0; i < grid.num_blocks(); ++i) *total += block_sums[i];
}

// Each thread takes one lock in turn.
__device__ int lock;
__global__ void sum_locked(const int* in, int* total, int n) {
  const int sum = strided_sum(in, n);
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  __stcg(total, __ldcg(total) + sum);
  __threadfence();
  atomicExch(&lock, 0);
}

// The value in the high word, and the complement of the index in the low one.
__global__ void first_maximum(const unsigned* in, unsigned long long* best, int n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned value = i < n ? in[i] : 0;
  if (value == __reduce_max_sync(~0U, value) && i < n)
    atomicMax(best, static_cast<unsigned long long>(value) << 32 | ~i);
}

__global__ void histogram(const unsigned char* in, unsigned* counts, int n) {
  __shared__ unsigned own[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[in[i]], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&counts[i], own[i]);
}

__global__ void count_positive(const int* in, int* total, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int count = __syncthreads_count(i < n && in[i] > 0);
  if (threadIdx.x == 0) atomicAdd(total, count);
}
