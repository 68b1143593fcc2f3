// c = a * b, for square matrices whose size is a multiple of each tile's. A block of BX by BY
// threads computes one tile, of which each thread keeps TM by TN elements in registers. The next
// BK columns of a and rows of b go to one half of shared memory while the other is still being
// read.
constexpr int tile_rows = BY * TM;
constexpr int tile_columns = BX * TN;

extern "C" __global__ void __launch_bounds__(BX* BY)
    matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tiles[2][tile_rows][BK];
  __shared__ float b_tiles[2][BK][tile_columns];
  const int x = threadIdx.x, y = threadIdx.y;
  a += blockIdx.y * tile_rows * n;
  b += blockIdx.x * tile_columns;
  c += blockIdx.y * tile_rows * n + blockIdx.x * tile_columns;

  float sums[TM][TN] = {};
  for (int start = 0, half = 0; start < n; start += BK, half ^= 1) {
    for (int at = y * BX + x; at < tile_rows * BK; at += BX * BY)
      a_tiles[half][at / BK][at % BK] = a[at / BK * n + start + at % BK];
    for (int at = y * BX + x; at < BK * tile_columns; at += BX * BY) {
      const int row = at / tile_columns, column = at % tile_columns;
      b_tiles[half][row][column] = b[(start + row) * n + column];
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < BK; ++k) {
      for (int i = 0; i < TM; ++i) {
        for (int j = 0; j < TN; ++j)
          sums[i][j] += a_tiles[half][y + i * BY][k] * b_tiles[half][k][x + j * BX];
      }
    }
  }
  for (int i = 0; i < TM; ++i) {
    for (int j = 0; j < TN; ++j) c[(y + i * BY) * n + x + j * BX] = sums[i][j];
  }
}
