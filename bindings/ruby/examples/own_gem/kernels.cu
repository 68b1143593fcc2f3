__global__ void brighten(float* pixels, int n, float gain) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) pixels[i] = fminf(pixels[i] * gain, 1);
}
