// For the SGC Ruby CUDA layer, whose tests build this with plain nvcc.

__device__ int counter = 7;
__constant__ int weights[4] = {1, 2, 3, 4};

struct Pair {
  int whole;
  float part;
};

extern "C" __global__ void vadd(const int* a, const int* b, int* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

extern "C" __global__ void plain(double* out, long wide, double precise, float single,
                                 short narrow) {
  out[0] = wide;
  out[1] = precise;
  out[2] = single;
  out[3] = narrow;
}

__global__ void typed(double* out, long wide, double precise, float single, short narrow,
                      unsigned char byte, bool flag) {
  const double values[] = {double(wide),   precise,      single,
                           double(narrow), double(byte), double(flag)};
  for (int i = 0; i < 6; ++i) out[i] = values[i];
}

__global__ void unpack(double* out, Pair pair) {
  out[0] = pair.whole;
  out[1] = pair.part;
}

extern "C" __global__ void shape(unsigned* out) {
  out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
  out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
  unsigned shared_bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
  out[6] = shared_bytes;
}

extern "C" __global__ void count(int* out) { *out = ++counter; }

extern "C" __global__ void nothing() {}

extern "C" __global__ void slow_store(int* out, int value, long ticks) {
  for (const long start = clock64(); llabs(clock64() - start) < ticks;) continue;
  *out = value;
}

extern "C" __global__ void __launch_bounds__(64) tiled(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = weights[threadIdx.x % 4];
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void twice(int* out) { *out *= 2; }
__global__ void twice(float* out) { *out *= 2; }

namespace ns {
template <class T>
__global__ void store(T* out, T value) {
  *out = value;
}
template __global__ void store<float>(float*, float);
}  // namespace ns
