#include "../../kernels/examples/tours.cu"

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// n is a multiple of 16.
__global__ void matmul(const float* a, const float* b, float* c, int n) {
#include "tiled_matmul.inc"
}

__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0U, value, offset);
  return value;
}

// A sum for each block.
__global__ void reduce(const float* x, float* sums, int n) {
  __shared__ float partial[32];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = warp_sum(i < n ? x[i] : 0);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// Each turn needs the one before.
__global__ void one_thread(const unsigned* x, unsigned* hash, int n) {
  unsigned value = 0;
  for (int i = 0; i < n; ++i) value = (value ^ x[i]) * 16777619 + (value >> 7);
  *hash = value;
}
