// Layer normalisation and its gradient. A block takes a row, and computes in float.
#include <cub/block/block_reduce.cuh>

// Gives every thread the sums of the block's pairs.
template <int THREADS>
__device__ float2 block_sum(float2 own) {
  using Reduce = cub::BlockReduce<float2, THREADS>;
  __shared__ typename Reduce::TempStorage scratch;
  __shared__ float2 total;
  const float2 sum = Reduce(scratch).Reduce(
      own, [](float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); });
  if (threadIdx.x == 0) total = sum;
  __syncthreads();
  return total;
}

template <int THREADS, class T>
__global__ void layernorm(T* y, float* mean, float* rstd, const T* x, const T* gamma, const T* beta,
                          int cols, float eps) {
  x += size_t{blockIdx.x} * cols;
  y += size_t{blockIdx.x} * cols;
  // Measured from the row's first element, the squares keep their precision under a large mean.
  const float origin = x[0];
  float2 sums{};
  for (int i = threadIdx.x; i < cols; i += THREADS) {
    const float offset = float(x[i]) - origin;
    sums = {sums.x + offset, sums.y + offset * offset};
  }
  sums = block_sum<THREADS>(sums);
  const float shift = sums.x / cols;
  const float scale = rsqrtf(fmaxf(sums.y / cols - shift * shift, 0) + eps);
  if (threadIdx.x == 0) {
    mean[blockIdx.x] = origin + shift;
    rstd[blockIdx.x] = scale;
  }
  for (int i = threadIdx.x; i < cols; i += THREADS)
    y[i] = (float(x[i]) - origin - shift) * scale * float(gamma[i]) + float(beta[i]);
}

// Adds to dgamma and dbeta.
template <int THREADS, class T>
__global__ void layernorm_gradient(T* dx, float* dgamma, float* dbeta, const T* dy, const T* x,
                                   const T* gamma, const float* mean, const float* rstd, int cols) {
  const size_t row = size_t{blockIdx.x} * cols;
  const float scale = rstd[blockIdx.x];
  const auto normal = [&](int i) { return (float(x[row + i]) - mean[blockIdx.x]) * scale; };
  const auto slope = [&](int i) { return float(dy[row + i]) * float(gamma[i]); };
  float2 sums{};
  for (int i = threadIdx.x; i < cols; i += THREADS)
    sums = {sums.x + slope(i), sums.y + slope(i) * normal(i)};
  sums = block_sum<THREADS>(sums);
  for (int i = threadIdx.x; i < cols; i += THREADS) {
    dx[row + i] = (slope(i) - (sums.x + normal(i) * sums.y) / cols) * scale;
    atomicAdd(&dgamma[i], float(dy[row + i]) * normal(i));
    atomicAdd(&dbeta[i], float(dy[row + i]));
  }
}
