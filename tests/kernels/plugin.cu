// A plugin with state, which is built several times: with VERSION, and perhaps another NUMBER.
#ifndef NUMBER
#define NUMBER int
#endif

__device__ int offset = -1;
__device__ int calls;

__global__ void answer(int* out, NUMBER x) {
  atomicAdd(&calls, 1);
  out[0] = VERSION;
  out[1] = x * VERSION + offset;
}

__global__ void slow_answer(int* out, long long ticks) {
  for (const long long start = clock64(); llabs(clock64() - start) < ticks;) {
  }
  *out = VERSION * 100 + offset;
}
