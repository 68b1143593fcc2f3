// Kernels for the tests of streams, memory and graphs. A tick is about a nanosecond or less.
#include <cassert>

// A GPU's clock can go far back in mid-kernel, as an H100's did while other processes faulted.
struct Timer {
  __device__ bool runs() {
    const long long now = clock64();
    if (now > last) left -= now - last;
    last = now;
    return left > 0;
  }

  long long left;
  long long last;
};

__device__ void linger(long long ticks) {
  for (Timer timer{ticks, clock64()}; timer.runs();) {
  }
}

#define FOR_EACH(i, n) \
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

__global__ void slow_set(int* out, int n, int value, long long ticks) {
  linger(ticks);
  FOR_EACH(i, n) out[i] = value;
}

__global__ void slow_copy(const int* in, int* out, int n, long long ticks) {
  linger(ticks);
  FOR_EACH(i, n) out[i] = in[i];
}

// `out` may be one of the others, but must not overlap one in part.
__global__ void mix(const unsigned* a, const unsigned* b, unsigned* out, int n, long long ticks) {
  linger(ticks);
  FOR_EACH(i, n) out[i] = out[i] * 31 + a[i] * 7 + (b[i] ^ 5);
}

__global__ void scale(float* x, float factor, int n) { FOR_EACH(i, n) x[i] *= factor; }

__global__ void add(const float* a, const float* b, float* out, int n) {
  FOR_EACH(i, n) out[i] = a[i] + b[i];
}

__global__ void address_of(const void* pointer, unsigned long long* out) {
  *out = reinterpret_cast<unsigned long long>(pointer);
}

__global__ void first_of_four(const float4* in, float* out) { *out = in->x; }

struct alignas(32) Wide {
  float value;
};
__global__ void first_of_wide(const Wide* in, float* out) { *out = in->value; }

struct Pair {
  const float* in;
  float* out;
};
__global__ void copy_pair(Pair pair) { pair.out[threadIdx.x] = pair.in[threadIdx.x]; }

__global__ void slow_set_through(int* const* targets, int value, long long ticks) {
  linger(ticks);
  *targets[0] = value;
}

// Gives the least and the greatest element.
__global__ void extremes(const int* in, int n, int* out) {
  FOR_EACH(i, n) {
    atomicMin(&out[0], in[i]);
    atomicMax(&out[1], in[i]);
  }
}

// Needs an int of dynamic shared memory for each thread.
__global__ void add_block_sums(const int* in, int n, int* total) {
  extern __shared__ int parts[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  parts[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  if (threadIdx.x != 0) return;
  int sum = 0;
  for (unsigned k = 0; k < blockDim.x; ++k) sum += parts[k];
  atomicAdd(total, sum);
}

__global__ void __launch_bounds__(128) slow_unless_block_is(int size, int* count) {
  if (threadIdx.x + blockIdx.x != 0) return;
  linger(blockDim.x == size ? 0 : 5000000);
  ++*count;
}

// Runs until the host sets the flag, or for some seconds.
__global__ void wait_for_flag(const int* flag, int* seen) {
  for (Timer timer{20000000000LL, clock64()}; timer.runs();) {
    if ((*seen = __ldcv(flag)) != 0) return;
  }
}

// Counts itself, against the promise of `const`, and gives the count once all have come or it has
// waited long.
__global__ void meet(const int* arrived, int expected, int* seen) {
  int* count = const_cast<int*>(arrived);
  atomicAdd(count, 1);
  for (Timer timer{200000000, clock64()}; timer.runs();) {
    if ((*seen = atomicAdd(count, 0)) >= expected) return;
  }
}

__global__ void count_slowly(int* blocks, long long ticks) {
  linger(ticks);
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
}

__global__ void turn(double* x) {
  __shared__ double old[2];
  assert(blockDim.x == 2);
  const double weights[] = {0.5, 0.25};
  old[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = sin(old[1 - threadIdx.x]) * weights[threadIdx.x] + cosf(old[0]);
}

__device__ int counter;
__device__ int next_count() { return ++counter; }
__global__ void take_number(int* out, long long ticks) {
  linger(ticks);
  *out = next_count();
}

__global__ void take_hidden_number(int* out) {
  static int hidden = 0;
  *out = ++hidden;
}

extern "C" void double_on_default_stream(float* x, int n) { scale<<<1, 32>>>(x, 2, n); }
extern "C" void label_length(int* out, const char* label, cudaStream_t stream) {
  slow_set<<<1, 1, 0, stream>>>(out, 1, static_cast<int>(strlen(label)), 0);
}

struct Mixed {
  char tag;
  float2 at;
  bool on;
  double weight;
  unsigned long long big;
};
__global__ void spread(Mixed mixed, short last, double* out) {
  const double all[] = {double(mixed.tag), mixed.at.x,        mixed.at.y,  double(mixed.on),
                        mixed.weight,      double(mixed.big), double(last)};
  for (int i = 0; i < 7; ++i) out[i] = all[i];
}
