#include <cuda_runtime.h>
#include <device_launch_parameters.h>

constexpr int radius = 3;
__constant__ float weights[2 * radius + 1] = {1, 2, 3, 4, 3, 2, 1};

__global__ void __launch_bounds__(128) stencil(const float* in, float* out, int n) {
  __shared__ float window[128 + 2 * radius];
  const int start = blockIdx.x * 128;
  for (int i = threadIdx.x; i < 128 + 2 * radius; i += 128) {
    const int at = start + i - radius;
    window[i] = at >= 0 && at < n ? in[at] : 0;
  }
  __syncthreads();
  if (start + threadIdx.x >= n) return;
  float sum = 0;
  for (int i = 0; i <= 2 * radius; ++i) sum += weights[i] * window[threadIdx.x + i];
  out[start + threadIdx.x] = sum;
}

// The output is smaller than the input by size - 1 each way.
__global__ void convolve(const float* in, const float* mask, float* out, int height, int width,
                         int size) {
  extern __shared__ float patch[];
  const int side = blockDim.x + size - 1, top = blockIdx.y * blockDim.y,
            left = blockIdx.x * blockDim.x;
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < side * side;
       i += blockDim.x * blockDim.y) {
    patch[i] = in[min(top + i / side, height - 1) * width + min(left + i % side, width - 1)];
  }
  __syncthreads();
  const int y = top + threadIdx.y, x = left + threadIdx.x;
  if (y > height - size || x > width - size) return;
  float sum = 0;
  for (int i = 0; i < size * size; ++i)
    sum += mask[i] * patch[(threadIdx.y + i / size) * side + threadIdx.x + i % size];
  out[y * (width - size + 1) + x] = sum;
}

__global__ void laplacian(const double* in, double* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
  if (min(x, min(y, z)) < 1 || max(x, max(y, z)) > n - 2) return;
  out[i] =
      in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}

// Rows of x, y, z and mass. n is a multiple of the block's size.
__global__ void gravity(const float* rows, float* pulls, int n) {
  extern __shared__ float4 others[];
  const float4* bodies = reinterpret_cast<const float4*>(rows);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[i];
  float3 pull = make_float3(0, 0, 0);
  for (int start = 0; start < n; start += blockDim.x) {
    others[threadIdx.x] = __ldg(&bodies[start + threadIdx.x]);
    __syncthreads();
    for (int j = 0; j < blockDim.x; ++j) {
      const float3 d = {others[j].x - own.x, others[j].y - own.y, others[j].z - own.z};
      const float scale = others[j].w * powf(rnorm4df(d.x, d.y, d.z, 0.1f), 3);
      pull.x += d.x * scale, pull.y += d.y * scale, pull.z += d.z * scale;
    }
    __syncthreads();
  }
  reinterpret_cast<float3*>(pulls)[i] = pull;
}

// On a torus the size of the block.
__global__ void life(unsigned char* cells, int steps) {
  __shared__ unsigned char board[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  unsigned char alive = cells[y * 32 + x];
  while (steps-- > 0) {
    board[y][x] = alive;
    __syncthreads();
    int around = -alive;
    for (int i = 0; i < 9; ++i) around += board[(y + i / 3 + 31) % 32][(x + i % 3 + 31) % 32];
    alive = around == 3 || (alive && around == 2);
    __syncthreads();
  }
  cells[y * 32 + x] = alive;
}

// Radix 2, in place, on pairs of real and imaginary parts, with a thread for each.
__global__ void fft(double* signal) {
  extern __shared__ double2 points[];
  const unsigned n = blockDim.x, i = threadIdx.x;
  double2 own = reinterpret_cast<double2*>(signal)[__brev(i) >> (__clz(n) + 1)];
  for (unsigned half = 1; half < n; half *= 2) {
    points[i] = own;
    __syncthreads();
    double sine, cosine;
    sincospi(-1.0 * (i % (2 * half)) / half, &sine, &cosine);
    const double2 even = points[i & ~half], odd = points[i | half];
    own = make_double2(even.x + cosine * odd.x - sine * odd.y,
                       even.y + cosine * odd.y + sine * odd.x);
    __syncthreads();
  }
  reinterpret_cast<double2*>(signal)[i] = own;
}

__global__ void call_price(const double* spot, double* price, double strike, double rate,
                           double volatility, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double d = (log(spot[i] / strike) + rate + volatility * volatility / 2) / volatility;
  price[i] = spot[i] * normcdf(d) - strike * exp(-rate) * normcdf(d - volatility);
}
