// Code in the old style, which counts on volatile memory and has no __syncwarp.

__global__ void sum_unrolled(const int* in, int* total, int n) {
  __shared__ int partial[256];
  const int t = threadIdx.x;
  partial[t] = 0;
  for (int i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256) partial[t] += in[i];
  for (int step = 128; __syncthreads(), step > 32; step /= 2) {
    if (t < step) partial[t] += partial[t + step];
  }
  if (t >= 32) return;
  volatile int* last = partial;
  for (int step = 32; step > 0; step /= 2) last[t] += last[t + step];
  if (t == 0) atomicAdd(total, last[0]);
}

__global__ void scan_warp(int* rows) {
  __shared__ volatile int held[64];
  const int t = threadIdx.x;
  held[t] = 0;
  held[32 + t] = rows[blockIdx.x * 32 + t];
  for (int step = 1; step < 32; step *= 2) held[32 + t] += held[32 + t - step];
  rows[blockIdx.x * 32 + t] = held[32 + t];
}

// The first thread of the first block waits for the last of the last.
__global__ void wait_for_flag(int* flag_and_copy) {
  volatile int* flag = flag_and_copy;
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) {
    while (*flag == 0) {
    }
    flag[1] = *flag;
  }
  if (i == gridDim.x * blockDim.x - 1) *flag = 42;
}
