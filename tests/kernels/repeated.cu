// Kernels that are launched many times, with other arguments and state each time.
struct Entry {
  char unused;
  double value;
};

// Each thread adds its part, so the sum tells the launch's sizes too.
__global__ void add_at(double* sums, int at, Entry entry) {
  extern __shared__ double staged[];
  staged[threadIdx.x] = entry.value;
  atomicAdd(&sums[at], staged[threadIdx.x]);
}

__constant__ int setting;
__global__ void copy_setting(int* out, int at) { out[at] = setting; }

struct Page {
  int words[1000];
};
__global__ void last_word(int* out, Page page) { *out = page.words[999]; }

__device__ __noinline__ int count_down(int depth) {
  volatile int kept[8];
  kept[depth % 8] = 1;
  return depth == 0 ? 0 : count_down(depth - 1) + kept[depth % 8];
}
__global__ void recurse(int* out, int depth) { *out = count_down(depth); }

extern "C" int set_stack_size(int bytes) { return cudaDeviceSetLimit(cudaLimitStackSize, bytes); }
