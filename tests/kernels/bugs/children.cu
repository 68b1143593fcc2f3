// Bugs in kernels that other kernels launch. It needs -rdc=true.

#include "common.cuh"

__global__ void fill(int* part, int n) {
  if (global_id() < n) part[global_id()] = 1;  // <- bug
}
__global__ void child_overruns(int* x, int n, bool bug) { fill<<<2, 32>>>(x, n + bug); }

__global__ void rotate(int* x, bool barrier) {
  __shared__ int held[64];
  held[threadIdx.x] = x[threadIdx.x];  // <- bug
  if (barrier) __syncthreads();
  x[threadIdx.x] = held[(threadIdx.x + 1) % 64];  // <- other
}
__global__ void child_races(int* x, bool bug) { rotate<<<1, 64>>>(x, !bug); }

__global__ void increment(int* x) {
  x[threadIdx.x] += 1;  // <- bug <- other
}
__global__ void child_reads_unwritten(int* x, bool bug) {
  if (!bug || threadIdx.x > 0) x[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) increment<<<1, 64>>>(x);
}

__global__ void children_in_order(int* x) {
  x[5] = 1;
  increment<<<1, 64>>>(x);
  increment<<<1, 64>>>(x);
  rotate<<<1, 64, 0, cudaStreamTailLaunch>>>(x, true);
}
