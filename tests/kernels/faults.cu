// Each fault is made by thread 5 of block 1, on the line that is marked with its kernel's name.
#include <cstdio>

#define CULPRIT (blockIdx.x == 1 && threadIdx.x == 5)

__global__ void reads(const int* x, int* out, long at) {
  if (CULPRIT) *out = x[at];  // reads
}

__global__ void writes(const int* x, int* out, long at) {
  if (CULPRIT) const_cast<int*>(x)[at] = 1;  // writes
}

__global__ void adds(const int* x, int* out, long at) {
  if (CULPRIT) atomicAdd(const_cast<int*>(x) + at, 1);  // adds
}

__global__ void misaligned(const int* x, int* out, long at) {
  if (CULPRIT) *reinterpret_cast<int4*>(out + at) = make_int4(1, 2, 3, 4);  // misaligned
}

__global__ void in_shared(const int* x, int* out, long at) {
  __shared__ int held[8];
  held[CULPRIT ? at : threadIdx.x] = 1;  // in_shared
  __syncthreads();
  out[0] = held[x[0]];
}

__global__ void in_dynamic(const int* x, int* out, long at) {
  extern __shared__ int dynamic[];
  if (CULPRIT) dynamic[at] = 1;  // in_dynamic
}

__global__ void in_local(const int* x, int* out, long at) {
  int own[64] = {};
  if (CULPRIT) own[at] = 1;  // in_local
  out[0] = own[x[0]];
}

__device__ __noinline__ int descend(const int* x, int depth) {
  return x[0] < 0 ? 0 : descend(x, depth + 1) * depth + x[1];  // recurses
}
__global__ void recurses(const int* x, int* out, long at) {
  if (CULPRIT) *out = descend(x, at);
}

__global__ void prints_first(int* nowhere) {
  printf("before\n");
  *nowhere = 1;
}

__global__ void endless(volatile int* count) {
  while (true) ++*count;
}

extern "C" int launch_endless(int* count) {
  endless<<<64, 32>>>(count);
  return cudaDeviceSynchronize();
}

extern "C" void launch_reads(const int* x, int* out, long at) { reads<<<2, 8>>>(x, out, at); }

struct Holder {
  const int* values;
};
__device__ const int* kept;

__global__ void from_struct(Holder holder, int* out) { *out = holder.values[1]; }
__global__ void from_table(const int* const* table, int* out, long at) { *out = table[0][at]; }
__global__ void into_table(const int** table, const int* x) { table[0] = x; }
__global__ void from_variable(int* out) { *out = kept[1]; }
__global__ void into_variable(const int* x) { kept = x; }
