// Kernels for each form of a call. Each adds `times * x` to `out`, and then the launch's threads.

__device__ int threads() {
  return gridDim.x * gridDim.y * gridDim.z * blockDim.x * blockDim.y * blockDim.z;
}

template <class T>
__device__ void add_to(T* out, const T* x, T times) {
  const uint3 block = blockIdx, thread = threadIdx;
  if (block.x + block.y + block.z + thread.x + thread.y + thread.z != 0) return;
  for (int i = 0; i < 4; ++i) out[i] += times * x[i] + threads();
}

__global__ void add(const float* x, float* out, int times) { add_to<float>(out, x, times); }

enum class Sign { plus = 1, minus = -1 };

__global__ void mixed(const float4* x, float* out, double scale, Sign sign, bool twice,
                      unsigned long long big, const int* none) {
  const float times = scale * static_cast<int>(sign) * (twice ? 2 : 1) * (big >> 61);
  if (!none) add_to(out, reinterpret_cast<const float*>(x), times);
}

struct Work {
  const float* x;
  float* out;
  int2 factors;
};

__global__ void by_struct(Work work) {
  add_to<float>(work.out, work.x, work.factors.x * work.factors.y);
}

__global__ void overloaded(const double* x, double* out, int times) { add_to<double>(out, x, 0); }
__global__ void overloaded(const float* x, float* out, float times) { add_to<float>(out, x, 0); }
__global__ void overloaded(const float* x, float* out, int times) { add_to<float>(out, x, times); }

template <class T, int Times>
__global__ void generic(const T* x, T* out) {
  add_to<T>(out, x, Times);
}
template __global__ void generic<float, 3>(const float*, float*);
