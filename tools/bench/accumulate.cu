// The kernel whose launch is timed. Its result counts the launches.
extern "C" __global__ void accumulate(const int* a, const int* b, int* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] += a[i] + b[i];
}
