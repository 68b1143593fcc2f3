// Gravity between all pairs of stars, by the leapfrog method. A star's w is its mass.
constexpr int tile = 128;

/// Changes the velocities over `dt`. Nearer than `softening`, a pull stops growing.
__global__ void __launch_bounds__(tile)
    kick(const float4* stars, float4* velocities, int n, float dt, float softening) {
  __shared__ float4 others[tile];
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = stars[min(index, n - 1)];
  float3 pull{};
  for (int first = 0; first < n; first += blockDim.x) {
    const int next = first + threadIdx.x;
    others[threadIdx.x] = next < n ? stars[next] : float4{};
    __syncthreads();
    for (int i = 0; i < blockDim.x; ++i) {
      const float3 to{others[i].x - own.x, others[i].y - own.y, others[i].z - own.z};
      const float nearness =
          rsqrtf(to.x * to.x + to.y * to.y + to.z * to.z + softening * softening);
      const float strength = others[i].w * nearness * nearness * nearness;
      pull = {pull.x + strength * to.x, pull.y + strength * to.y, pull.z + strength * to.z};
    }
    __syncthreads();
  }
  if (index >= n) return;
  float4& v = velocities[index];
  v = {v.x + dt * pull.x, v.y + dt * pull.y, v.z + dt * pull.z, 0};
}

__global__ void drift(float4* stars, const float4* velocities, int n, float dt) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= n) return;
  const float4 v = velocities[index];
  float4& star = stars[index];
  star = {star.x + dt * v.x, star.y + dt * v.y, star.z + dt * v.z, star.w};
}

/// Adds each star's light to a square picture, which shows x and y from -reach to reach.
__global__ void expose(const float4* stars, int n, float* light, int size, float reach) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= n) return;
  const float x = (stars[index].x / reach + 1) / 2 * size;
  const float y = (1 - stars[index].y / reach) / 2 * size;
  if (x >= 0 && x < size && y >= 0 && y < size)
    atomicAdd(&light[static_cast<int>(y) * size + static_cast<int>(x)], 1.0F);
}
