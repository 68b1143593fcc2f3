// The body of the kernel, which CUDA and OpenCL share.
__shared__ float a_tile[16][16];
__shared__ float b_tile[16][16];
const int x = threadIdx.x, y = threadIdx.y;
const int column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
float sum = 0;
for (int start = 0; start < n; start += 16) {
  a_tile[y][x] = a[row * n + start + x];
  b_tile[y][x] = b[(start + y) * n + column];
  __syncthreads();
  for (int i = 0; i < 16; ++i) sum += a_tile[y][i] * b_tile[i][x];
  __syncthreads();
}
c[row * n + column] = sum;
