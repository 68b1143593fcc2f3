// What a host compiler would do otherwise than nvcc and a GPU.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_bf16.h>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

// One warp, which counts on its lanes moving in step.
__global__ void sum_rows(const int* rows, int* sums, int count) {
  __shared__ volatile int v[32];
  const int t = threadIdx.x;
  for (int row = 0; row < count; ++row) {
    v[t] = rows[32 * row + t];
    if (t < 16) v[t] += v[t + 16];
    if (t < 8) v[t] += v[t + 8];
    if (t < 4) v[t] += v[t + 4];
    if (t < 2) v[t] += v[t + 2];
    if (t < 1) v[t] += v[t + 1];
    if (t == 0) sums[row] = v[0];
  }
}

__device__ int next(int* state) { return ++*state; }
__global__ void argument_order(int3* out) {
  int state = 0;
  *out = make_int3(next(&state), next(&state), next(&state));
}

__global__ void compiler_macros(int* out) {
#if __CUDACC_VER_MAJOR__ >= 9 && defined(__NVCC__)
  *out = 1;
#endif
}

__global__ void least(float* out, float a, float b) { *out = min(a, b); }
__global__ void add_atomically(float* out, float a) { atomicAdd(out, a); }
__global__ void fuse(float* out, float a, float b, float c) {
  *out = __hfma(__nv_bfloat16(a), __nv_bfloat16(b), __nv_bfloat16(c));
}

__global__ void uniform_partition(int* out, bool side) {
  const auto part = cg::binary_partition(cg::tiled_partition<32>(cg::this_thread_block()), side);
  out[threadIdx.x] = 10 * part.meta_group_size() + part.meta_group_rank();
}
__global__ void shuffle_past_a_tile(int* out) {
  out[threadIdx.x] = cg::tiled_partition<8>(cg::this_thread_block()).shfl_xor(threadIdx.x, 8);
}

#pragma nv_diag_suppress implicit_return_from_non_void_function
__device__ int store(int* out) { *out = 7; }
__global__ void no_return(int* out) { store(out); }

__global__ void divide(int* out, int a, int b) {
  out[0] = a / b + a % b;
  out[1] = 1;
}

extern "C" int compute_mode() {
  int mode = -1;
  return cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, 0) == cudaSuccess ? mode : -1;
}

extern "C" bool host_text_has_an_architecture() {
#ifdef __CUDA_ARCH__
  return true;
#else
  return false;
#endif
}
