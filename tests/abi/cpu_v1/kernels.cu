// The source of library.pickle.gz, which release de33838 built for the CPU and pickled.
#include <cooperative_groups.h>

__device__ int bias = 5;

__global__ void reverse(int* values) {
  extern __shared__ int held[];
  held[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x] + bias;
}

__global__ void neighbours(unsigned* out) {
  const unsigned other = __shfl_xor_sync(~0U, threadIdx.x, 1);
  if (threadIdx.x % 2 == 0) out[threadIdx.x] = other;
  if (threadIdx.x % 2 == 1) out[threadIdx.x] = __activemask();
}

__global__ void take_turns(int* turn, int* order) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const int own = gridDim.x * blockDim.x - 1 - index;
  while (atomicAdd(turn, 0) != own) {
  }
  order[own] = index;
  atomicAdd(turn, 1);
}

__global__ void rotate(int* numbers, int leaver) {
  const int next = numbers[(blockIdx.x + 1) % gridDim.x];
  if (blockIdx.x == leaver) return;
  cooperative_groups::this_grid().sync();
  numbers[blockIdx.x] = next;
}

__global__ void sample(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex1D<float>(texture, threadIdx.x + 1.0f);
}

__global__ void traps() {
  __syncthreads();
  if (threadIdx.x == 3) __trap();
}

__global__ void traps_later(const int* flag) {
  while (__ldcv(flag) == 0) {
  }
  __trap();
}

__global__ void stuck() { threadIdx.x < 8 ? __syncthreads() : __syncwarp(); }

extern "C" int reverse_pair(int* values) {
  reverse<<<1, 2, 8>>>(values);
  return cudaDeviceSynchronize();
}
