// Kernels whose effect on an array shows how it was uploaded and written back.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

struct Particle {
  float m;
  int hits;
  float3 at;
};

struct Job {
  const float* in;
  float* out;
};

__global__ void twice(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2;
}

__global__ void put(float* x, int index, float value) { x[index] = value; }

__global__ void copy(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void count_up(int* out) { out[threadIdx.x] = threadIdx.x; }

__global__ void invert(bool* x) { x[threadIdx.x] = !x[threadIdx.x]; }

__global__ void mark_both(float* a, float* b) {
  a[0] = 1;
  b[1] = 2;
}

// Whether b is a's memory from its element `offset` on.
__global__ void see_through(volatile float* a, const volatile float* b, int offset, float* seen) {
  a[offset] = 7;
  *seen = b[0];
}

__global__ void swap_halves(float4* wide, float* narrow) {
  *wide = make_float4(wide->z, wide->w, wide->x, wide->y);
  *narrow = -1;
}

__global__ void hit(Particle* all) {
  ++all[threadIdx.x].hits;
  all[threadIdx.x].at.y = threadIdx.x;
}

__global__ void weigh(Particle one, float* out) { *out = one.m * one.hits + one.at.z; }

__global__ void lift(float3* at) { at[threadIdx.x].z += 0.5f; }

__global__ void run(Job job) { *job.out = *job.in; }

__global__ void pick(const float* in, float* out) { *out = *in; }
__global__ void pick(const int* in, float* out) { *out = -*in; }

__global__ void put_late(volatile float* x, long long ticks) {
  for (const long long start = clock64(); llabs(clock64() - start) < ticks;) {
  }
  x[0] = 5;
}

__global__ void size_of_grid(int* out) {
  out[0] = gridDim.x;
  out[1] = gridDim.y;
}

template <class Narrow>
__global__ void scale(Narrow* x, Narrow by, float* wide) {
  wide[threadIdx.x] = static_cast<float>(x[threadIdx.x]) * static_cast<float>(by);
  x[threadIdx.x] = static_cast<Narrow>(wide[threadIdx.x]);
}
template __global__ void scale(__nv_bfloat16*, __nv_bfloat16, float*);
template __global__ void scale(__nv_fp8_e4m3*, __nv_fp8_e4m3, float*);
template __global__ void scale(__nv_fp8_e5m2*, __nv_fp8_e5m2, float*);
