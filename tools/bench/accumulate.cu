// The kernels whose launches are timed. Each adds 2 to c, so its result counts the launches.
extern "C" __global__ void accumulate(const int* a, const int* b, int* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] += a[i] + b[i];
}

extern "C" __global__ void sixteen(const int* a, const int* b, const int* d, int* c, int i0, int i1,
                                   int i2, int i3, int i4, int i5, float f0, float f1, float f2,
                                   float f3, float f4, float f5) {
  const int i = threadIdx.x;
  c[i] += a[i] + b[i] * d[i] + (i0 + i1 + i2 + i3 + i4 + i5) - int(f0 + f1 + f2 + f3 + f4 + f5);
}

struct Step {
  int n;
  int times;
  float low;
  double high;
};

extern "C" __global__ void by_struct(int* c, Step step) {
  if (threadIdx.x < step.n) c[threadIdx.x] += step.times * int(step.high - step.low);
}

template <class T>
__global__ void generic(const T* a, const T* b, T* c, int n) {
  if (threadIdx.x < n) c[threadIdx.x] += a[threadIdx.x] + b[threadIdx.x];
}

template __global__ void generic<int>(const int*, const int*, int*, int);

template <class T>
__global__ void deduced(const T* a, const T* b, T* c, int n) {
  if (threadIdx.x < n) c[threadIdx.x] += a[threadIdx.x] + b[threadIdx.x];
}

__global__ void overloaded(const float* a, const float* b, float* c, int n) {
  if (threadIdx.x < n) c[threadIdx.x] += a[threadIdx.x] + b[threadIdx.x];
}
__global__ void overloaded(const double* a, const double* b, double* c, int n) {
  if (threadIdx.x < n) c[threadIdx.x] += a[threadIdx.x] + b[threadIdx.x];
}
__global__ void overloaded(const int* a, const int* b, int* c, int n) {
  if (threadIdx.x < n) c[threadIdx.x] += a[threadIdx.x] + b[threadIdx.x];
}
