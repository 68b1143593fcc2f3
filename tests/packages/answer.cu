#include <base.cuh>

__global__ void answer(int* out) { out[threadIdx.x] = BASE + EXTRA + threadIdx.x; }
