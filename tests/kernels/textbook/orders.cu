#include <cooperative_groups.h>

namespace cg = cooperative_groups;

extern __shared__ int held[];

// Each block scans or sorts its own row.
__global__ void scan_hillis_steele(int* rows) {
  const int n = blockDim.x, i = threadIdx.x;
  int* from = held;
  int* to = held + n;
  from[i] = rows[blockIdx.x * n + i];
  for (int step = 1; step < n; step *= 2) {
    __syncthreads();
    to[i] = from[i] + (i >= step ? from[i - step] : 0);
    int* const other = from;
    from = to, to = other;
  }
  rows[blockIdx.x * n + i] = from[i];
}

__global__ void scan_blelloch(int* rows) {
  const int n = blockDim.x, i = threadIdx.x;
  held[i] = rows[blockIdx.x * n + i];
  for (int step = 1; step < n; step *= 2) {
    __syncthreads();
    if ((i + 1) % (2 * step) == 0) held[i] += held[i - step];
  }
  if (i == n - 1) held[i] = 0;
  for (int step = n / 2; step > 0; step /= 2) {
    __syncthreads();
    if ((i + 1) % (2 * step) != 0) continue;
    const int left = held[i - step];
    held[i - step] = held[i];
    held[i] += left;
  }
  __syncthreads();
  rows[blockIdx.x * n + i] = held[i];
}

__device__ int scan_block(int value) {
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int step = 1; step < 32; step *= 2) {
    const int before = __shfl_up_sync(~0U, value, step);
    if (lane >= step) value += before;
  }
  if (lane == 31) held[warp] = value;
  __syncthreads();
  for (int i = 0; i < warp; ++i) value += held[i];
  __syncthreads();
  return value;
}

__global__ void scan_shuffle(int* rows) {
  int& own = rows[blockIdx.x * blockDim.x + threadIdx.x];
  own = scan_block(own);
}

// One pass over all the rows: each block spins until the one before it has published its total.
__global__ void scan_chained(int* rows, int* ticket, unsigned long long* totals) {
  __shared__ int block, carried;
  if (threadIdx.x == 0) block = atomicAdd(ticket, 1);
  __syncthreads();
  int& own = rows[block * blockDim.x + threadIdx.x];
  const int value = scan_block(own);
  if (threadIdx.x == blockDim.x - 1) {
    unsigned long long before = 0;
    while (block > 0 && (before = atomicAdd(&totals[block - 1], 0)) == 0) {
    }
    carried = static_cast<int>(before);
    atomicExch(&totals[block], 1ULL << 32 | static_cast<unsigned>(carried + value));
  }
  __syncthreads();
  own = carried + value;
}

__global__ void sort_bitonic(int* rows) {
  const unsigned n = blockDim.x, i = threadIdx.x;
  int own = rows[blockIdx.x * n + i];
  for (unsigned run = 2; run <= n; run *= 2) {
    for (unsigned flip = run / 2; flip > 0; flip /= 2) {
      held[i] = own;
      __syncthreads();
      const bool keeps_less = ((i & run) == 0) == ((i & flip) == 0);
      own = keeps_less ? min(own, held[i ^ flip]) : max(own, held[i ^ flip]);
      __syncthreads();
    }
  }
  rows[blockIdx.x * n + i] = own;
}

__global__ void sort_odd_even(int* rows) {
  const int n = blockDim.x, i = threadIdx.x;
  int* row = rows + blockIdx.x * n;
  for (bool sorted = false; !sorted;) {
    bool in_order = true;
    for (int phase = 0; phase < 2; ++phase) {
      if (i % 2 == phase && i + 1 < n && row[i] > row[i + 1]) {
        const int first = row[i];
        row[i] = row[i + 1], row[i + 1] = first;
        in_order = false;
      }
      __syncthreads();
    }
    sorted = __syncthreads_and(in_order);
  }
}

__global__ void sort_radix(int* rows) {
  const int n = blockDim.x, i = threadIdx.x;
  int* row = rows + blockIdx.x * n;
  for (int bit = 0; bit < 32; ++bit) {
    const int own = row[i];
    const bool low = (own >> bit & 1) == (bit == 31);
    const int lows = __syncthreads_count(low), lows_so_far = scan_block(low);
    row[low ? lows_so_far - 1 : lows + i - lows_so_far] = own;
    __syncthreads();
  }
}

// One atomic for each group of lanes that keep their element.
__global__ void keep_positive(const int* in, int* out, int* count, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || in[i] <= 0) return;
  const cg::coalesced_group keepers = cg::coalesced_threads();
  const int start = keepers.thread_rank() == 0 ? atomicAdd(count, keepers.size()) : 0;
  out[keepers.shfl(start, 0) + keepers.thread_rank()] = in[i];
}
