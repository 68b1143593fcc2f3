#include <cublas_v2.h>
#include <mma.h>
#include <thrust/device_ptr.h>
#include <thrust/sort.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_scan.cuh>

using namespace nvcuda;

__global__ void plain(int* out) { *out = 1; }

__device__ int lane() {
  int id;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}
__global__ void with_ptx(int* out) { *out = lane() + 2; }

__global__ void with_wmma(int* out) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 3);
  *out = sums.x[0];
}

__global__ void with_cub(int* out) {
  using Reduce = cub::BlockReduce<int, 1>;
  __shared__ Reduce::TempStorage storage;
  *out = Reduce(storage).Sum(4);
}

extern "C" void with_thrust(int* values, int count) {
#ifndef KERNPORT_SIGNATURES_ONLY
  thrust::sort(thrust::device_pointer_cast(values), thrust::device_pointer_cast(values + count));
#endif
}

extern "C" cudaError_t with_scan(const int* values, int* sums, int count) {
  size_t size = 0;
  void* scratch = nullptr;
  cub::DeviceScan::InclusiveSum(scratch, size, values, sums, count);
  cudaMalloc(&scratch, size);
  const cudaError_t status = cub::DeviceScan::InclusiveSum(scratch, size, values, sums, count);
  cudaFree(scratch);
  return status;
}

extern "C" void with_cublas(int* out) {
  cublasHandle_t handle;
  const int six = 6;
  cublasCreate(&handle);
  cublasSetVector(1, sizeof six, &six, 1, out, 1);
  cublasDestroy(handle);
}
