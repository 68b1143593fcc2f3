// Built with plain nvcc into each kind of code image.
__constant__ float coeffs[4];
__device__ float gain = 2;
__device__ int launches;
__managed__ float managed = 5;

struct Pair {
  int count;
  double weight;
};
struct Wide {
  int values[2000];
};
enum class Sign { plus = 1, minus = -1 };

extern "C" __global__ void vadd(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

extern "C" __global__ void mix(double* out, float f, double d, long l, short s, Pair p) {
  *out = f + d + l + s + p.count * p.weight;
}

extern "C" __global__ void unused(Pair ignored, int* out, Sign sign) { *out = int(sign); }

extern "C" __global__ void wide(int index, Wide table, int* out) { *out = table.values[index]; }

namespace ns {
__global__ void __launch_bounds__(64) polynomial(const float* x, float* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) ++launches;
  if (i < n) y[i] = gain * (coeffs[0] + x[i] * coeffs[1]) + managed;
}
}  // namespace ns

template <class T>
__global__ void scale(T* x, T factor) {
  x[threadIdx.x] *= factor;
}
template __global__ void scale<int>(int*, int);
template __global__ void scale<double>(double*, double);

__global__ void shapes(const float (*rows)[3], float4 v, const Pair* pairs, float* out) {
  *out = rows[1][2] + v.w + pairs[1].count;
}
