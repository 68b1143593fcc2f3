// Correct uses of CUB and Thrust, with partial tiles and padded structs. An argument plants bugs.

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

#include <cstdio>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

struct Padded {
  char tag;
  int weight;
};

struct Add {
  __host__ __device__ Padded operator()(const Padded& a, const Padded& b) const {
    return {a.tag, a.weight + b.weight};
  }
};

__global__ void fill(int* keys, Padded* values, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    keys[i] = i * 37 % 100;
    values[i].tag = 'a';
    values[i].weight = i;
  }
}

__device__ int sums[128];

__global__ void sort_tile(int* keys, Padded* values, int n, int extra) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 64, 2, Padded>;
  using Scan = cub::BlockScan<int, 64>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
  } storage;
  int own_keys[2];
  Padded own_values[2];
  Load(storage.load).Load(keys, own_keys, n + extra, 127);  // <load>
  cub::LoadDirectBlocked(threadIdx.x, values, own_values, n);
  __syncthreads();
  Sort(storage.sort).Sort(own_keys, own_values, 0, 7);
  cub::StoreDirectBlocked(threadIdx.x, keys, own_keys, n);
  cub::StoreDirectBlocked(threadIdx.x, values, own_values, n);
  // The sums of the valid items do not depend on the unset ones after them.
  int partial[2];
  cub::LoadDirectBlocked(threadIdx.x, keys, partial, n - 3);
  __syncthreads();
  Scan(storage.scan).InclusiveSum(partial, partial);
  cub::StoreDirectBlocked(threadIdx.x, sums, partial, n - 3);
}

int main(int count, char**) {
  const int extra = count > 1;
  for (const int n : {100, 9001}) {
    int* keys;
    Padded* values;
    cudaMalloc(&keys, n * sizeof *keys);
    cudaMalloc(&values, n * sizeof *values);
    fill<<<1, 64>>>(keys, values, n);
    if (n == 100) sort_tile<<<1, 64>>>(keys, values, n, extra);
    thrust::inclusive_scan(thrust::device, values, values + n, values, Add());
    Padded last;
    cudaMemcpy(&last, values + n - 1, sizeof last, cudaMemcpyDefault);
    const int sum = thrust::reduce(thrust::device, keys, keys + n + extra);  // <reduce>
    thrust::reduce(thrust::device, keys + 1, keys + n + extra);  // kernport: allow out-of-bounds
    std::printf("%d %d\n", last.weight, sum);
  }
}
