constexpr int tile = 16;

__global__ void matmul_naive(const float* a, const float* b, float* c, int m, int n, int k) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}

__global__ void matmul_tiled(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_tile[tile][tile], b_tile[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int column = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
  float sum = 0;
  for (int start = 0; start < k; start += tile) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < tile; ++i) sum = fmaf(a_tile[y][i], b_tile[i][x], sum);
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}

__global__ void transpose(const int* in, int* out, int rows, int columns) {
  static __shared__ int held[32][33];
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += blockDim.y) {
    const int row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
    if (row < rows && column < columns) held[y][x] = in[row * columns + column];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += blockDim.y) {
    const int row = blockIdx.y * 32 + x, column = blockIdx.x * 32 + y;
    if (row < rows && column < columns) out[column * rows + row] = held[x][y];
  }
}

// A warp for each row of a matrix in compressed sparse rows.
__global__ void sparse_times_vector(const int* starts, const int* columns, const double* values,
                                    const double* x, double* y, int rows) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize, lane = threadIdx.x % warpSize;
  if (row >= rows) return;
  double sum = 0;
  for (int i = starts[row] + lane; i < starts[row + 1]; i += warpSize)
    sum += values[i] * __ldg(x + columns[i]);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (lane == 0) y[row] = sum;
}

template <class Operation>
__device__ __noinline__ float across_block(float value, Operation operation) {
  extern __shared__ float partial[];
  __syncthreads();
  partial[threadIdx.x] = value;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      partial[threadIdx.x] = operation(partial[threadIdx.x], partial[threadIdx.x + step]);
  }
  __syncthreads();
  return partial[0];
}

__device__ __forceinline__ float block_sum(float value) {
  return across_block(value, [](float a, float b) { return a + b; });
}

__global__ void softmax(const float* in, float* out, int columns) {
  in += blockIdx.x * columns, out += blockIdx.x * columns;
  float most = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) most = max(most, in[i]);
  most = across_block(most, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += __expf(in[i] - most);
  sum = block_sum(sum);
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[i] = __fdividef(__expf(in[i] - most), sum);
}

__global__ void layer_norm(const float* in, float* out, int columns) {
  in += blockIdx.x * columns, out += blockIdx.x * columns;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += in[i];
  const float mean = block_sum(sum) / columns;
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    squares += (in[i] - mean) * (in[i] - mean);
  const float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) __stcs(out + i, (in[i] - mean) * scale);
}

// All shortest paths in one block, a thread for each pair.
__global__ void floyd_warshall(int* distances, int n) {
  const int from = threadIdx.y, to = threadIdx.x;
  if (from >= n || to >= n) return;
  for (int via = 0; via < n; ++via) {
    const int through = distances[from * n + via] + distances[via * n + to];
    __syncthreads();
    distances[from * n + to] = min(distances[from * n + to], through);
    __syncthreads();
  }
}
