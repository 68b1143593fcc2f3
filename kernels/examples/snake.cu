// The activation x + sin(a x)^2 / a, and its gradient.
template <class T>
__global__ void snake(const T* x, T* y, T a, size_t n) {
  const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + sin(a * x[i]) * sin(a * x[i]) / a;
}

template <class T>
__global__ void snake_gradient(const T* x, const T* of_y, T* of_x, T a, size_t n) {
  const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) of_x[i] = of_y[i] * (1 + sin(2 * a * x[i]));
}
