// Host functions that follow their pointers themselves.

struct Span {
  int first;
  double length;
};

__global__ void square(float* x) { x[threadIdx.x] *= x[threadIdx.x]; }

extern "C" {

// The usual launcher, which takes the host's arrays and makes its own copies.
cudaError_t squares(const float* in, float* out, int n) {
  float* x = nullptr;
  if (const cudaError_t error = cudaMalloc(&x, n * sizeof *x)) return error;
  cudaMemcpy(x, in, n * sizeof *x, cudaMemcpyHostToDevice);
  square<<<1, n>>>(x);
  cudaMemcpy(out, x, n * sizeof *x, cudaMemcpyDeviceToHost);
  return cudaFree(x);
}

// `x` is the device's and `out` the host's. It does not wait.
cudaError_t square_and_fetch(float* x, float* out, int n, cudaStream_t stream) {
  square<<<1, n, 0, stream>>>(x);
  return cudaMemcpyAsync(out, x, n * sizeof *x, cudaMemcpyDeviceToHost, stream);
}

void running_sums(const long* in, long* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = in[i] + (i > 0 ? out[i - 1] : 0);
}

void stretch(Span* span) { span->length *= span->first; }

const void* address_of(const void* memory) { return memory; }
}
