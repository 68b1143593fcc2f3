#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#define CHECK(call)                                                \
  if (const cudaError_t error = (call); error != cudaSuccess) {    \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
    exit(3);                                                       \
  }

__constant__ int factors[2];
__device__ int launches;

namespace kernels {
template <class T, int Power>
__global__ void scale(T* x, int n, const T* extra = nullptr) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) ++launches;
  for (int p = 0; p < Power && i < n; ++p) x[i] = x[i] * factors[1] + (extra ? *extra : 0);
}
}  // namespace kernels

template <class T>
__global__ void fill(T* x, T value, const float* unused) {
  x[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void reverse(int* x) {
  extern __shared__ int held[];
  held[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];
}

__global__ void swap_blocks(int* x) {
  const int other = x[1 - blockIdx.x];
  cooperative_groups::this_grid().sync();
  x[blockIdx.x] = other;
}

extern "C" {

// Returns how many launches there were.
int scale_twice(int* x, int n, int factor, cudaStream_t stream) {
  int count = 0;
  CHECK(cudaMemcpyToSymbol(launches, &count, sizeof count));
  CHECK(cudaMemcpyToSymbol(factors, &factor, sizeof factor, sizeof factor));
  if (n > 0) kernels::scale<int, 1><<<(n + 63) / 64, 64, 0, stream>>>(x, n);
  // clang-format off
  ::kernels::scale<int, (2 > 1)> << <dim3((n + 31) >> 5), dim3(32) >> >(x, n, NULL);
  // clang-format on
  CHECK(cudaMemcpyFromSymbol(&count, launches, sizeof count));
  return count;
}

// Uses only its own memory, streams and events.
double round_trip(int n) {
  int* device = nullptr;
  int* pinned = nullptr;
  cudaStream_t stream;
  cudaEvent_t start, end;
  CHECK(cudaMalloc(&device, 2 * n * sizeof(int)));
  CHECK(cudaMallocHost(&pinned, 2 * n * sizeof(int)));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaMemset(device, 1, 2 * n * sizeof(int)));
  CHECK(cudaEventRecord(start, stream));
  int evaluated = 6;
  fill<<<1, n, 0, stream>>>(device, ++evaluated, NULL);
  void (*const table[])(int*) = {reverse};
  table[0]<<<1, 2 * n, 2 * n * sizeof(int), stream>>>(device);
  CHECK(cudaMemcpyAsync(pinned, device, 2 * n * sizeof(int), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaEventRecord(end, stream));
  CHECK(cudaEventSynchronize(end));
  float milliseconds = -1;
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  const double result = milliseconds < 0 ? -1 : pinned[0] + pinned[2 * n - 1] / 10.0;
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(end));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFreeHost(pinned));
  CHECK(cudaFree(device));
  return result;
}

cudaError_t swap_cooperatively(int* x) {
  void* arguments[] = {&x};
  return cudaLaunchCooperativeKernel((void*)swap_blocks, 2, 1, arguments);
}

bool device_is_plausible() {
  int device = -1, warp = 0, grid = 0, block = 0;
  cudaDeviceProp properties;
  CHECK(cudaGetDevice(&device));
  CHECK(cudaGetDeviceProperties(&properties, device));
  CHECK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, device));
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverse));
  return warp == 32 && properties.maxThreadsPerBlock == 1024 &&
         properties.multiProcessorCount > 0 && grid > 0 && block >= 32;
}

const char* error_of_a_large_block() {
  reverse<<<1, 2048>>>(nullptr);
  const cudaError_t first = cudaGetLastError();
  return cudaGetLastError() == cudaSuccess ? cudaGetErrorName(first) : "reported twice";
}

void launches_unchecked() { reverse<<<1, 2048>>>(nullptr); }
cudaError_t returns_an_error() { return cudaSetDevice(99); }
void exits() { CHECK(cudaSetDevice(99)); }
void throws(const char* message) { throw std::runtime_error(message); }
int missing_elsewhere();
int needs_missing_code() { return missing_elsewhere(); }
}

namespace maths {
long twice(long x) { return 2 * x; }
long unexported(long x) { return x; }
}  // namespace maths

int main() {
  std::vector<int> host(4);
  return round_trip(4) > 0 ? missing_elsewhere() : 1;
}
