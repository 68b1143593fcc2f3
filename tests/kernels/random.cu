#include <curand_kernel.h>

template <class State>
__global__ void draw(unsigned long long seed, unsigned* bits, float* uniform, float* normal) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  State state;
  curand_init(seed, i, 0, &state);
  bits[i] = curand(&state);
  uniform[i] = curand_uniform(&state);
  normal[i] = curand_normal(&state);
}
