// Uses of values that nothing has written. "<- bug" is the use, and "<- other" the read.

#include <cstdio>
#include <cstring>

#include "common.cuh"

#pragma nv_diag_suppress 549  // the variable is used before it is set

__global__ void accumulates(const float* x, float* out, bool bug) {
  const int i = global_id();
  if (!bug) out[i] = 0;
  out[i] += x[i];  // <- bug <- other
}

__global__ void scales_by_zero(const double* x, double* out, double beta, bool bug) {
  const int i = global_id();
  const double old = bug || beta != 0 ? out[i] : 0;  // <- other
  out[i] = x[i] + beta * old;                        // <- bug
}

__global__ void atomic_total(int* total, bool bug) {
  if (!bug && threadIdx.x == 0) *total = 0;
  __syncthreads();
  atomicAdd(total, 1);  // <- bug <- other
}

__global__ void branches(int* marks, int* out, bool bug) {
  const int i = global_id();
  if (!bug || i != 37) marks[i] = i;
  const int mark = marks[i];        // <- other
  if (mark > 5) atomicAdd(out, 1);  // <- bug
}

__global__ void indexes(const float* table, float* out, bool bug) {
  __shared__ unsigned char places[64];
  const int t = threadIdx.x;
  if (!bug || t < 63) places[t] = t;
  __syncthreads();
  const int place = places[63 - t];  // <- other
  out[t] = table[place];             // <- bug
}

__global__ void prints(bool bug) {
  __shared__ int total;
  if (!bug) total = 3;
  const int shown = total;      // <- other
  printf("total %d\n", shown);  // <- bug
}

__global__ void short_tile(const float* x, float* out, int n, bool bug) {
  __shared__ float partial[64];
  const int t = threadIdx.x;
  if (t < n || !bug) partial[t] = t < n ? x[t] : 0;
  for (int step = 32; __syncthreads(), step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];  // <- other
  }
  if (t == 0) *out = partial[0];  // <- bug
}

__global__ void shared_bins(const int* keys, int* out, bool bug) {
  extern __shared__ int bins[];
  if (!bug) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[keys[threadIdx.x]], 1);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];  // <- bug
}

__global__ void corner_of_halo(float* out, bool bug) {
  __shared__ float tile[6][8];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = x;
  if (x == 0) tile[y][7] = 0;
  if (y == 0) tile[5][x] = 0;
  if (!bug && x + y == 0) tile[5][7] = 0;
  __syncthreads();
  out[y * 7 + x] = tile[y][x] + tile[y + 1][x + 1];  // <- bug <- other
}

// What an earlier block left in shared memory is not this block's.
__global__ void left_by_another_block(int* out, bool bug) {
  __shared__ int offset;
  if (threadIdx.x == 0 && (!bug || blockIdx.x < gridDim.x - 1)) offset = 5;
  __syncthreads();
  out[global_id()] = offset + 1;  // <- bug <- other
}

__global__ void unused_warp_sums(int* out, bool bug) {
  __shared__ int of_warp[32];
  const int t = threadIdx.x;
  if (t % 32 == 0) of_warp[t / 32] = t;
  __syncthreads();
  if (t >= 32) return;
  int sum = bug || t < blockDim.x / 32 ? of_warp[t] : 0;  // <- other
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (t == 0) *out = sum;  // <- bug
}

__global__ void local_array(const int* keys, int* out, bool bug) {
  int counts[4];
  for (int i = bug; i < 4; ++i) counts[i] = 0;
  for (int i = 0; i < 8; ++i) ++counts[keys[i] % 4];  // <- other
  out[threadIdx.x] = counts[threadIdx.x % 4];         // <- bug
}

__global__ void scalar_sum(const float* x, float* out, int n, bool bug) {
  float sum;
  if (!bug) sum = out[threadIdx.x];
  for (int i = 0; i < n; ++i) sum += x[i];
  out[threadIdx.x] = sum;  // <- bug
}

__global__ void scalar_on_one_path(const int* x, int* out, bool bug) {
  int size;
  const int own = x[threadIdx.x];
  if (own > 0) size = 2 * own;
  if (own < 0 || (!bug && own == 0)) size = -own;
  out[threadIdx.x] = size * 3;  // <- bug
}

__device__ __noinline__ void find(const int* x, int n, int wanted, int* place) {
  for (int i = 0; i < n; ++i) {
    if (x[i] == wanted) *place = i;
  }
}
__global__ void result_not_set(const int* x, int* out, int n, bool bug) {
  int place;
  find(x, n, bug ? -1 : 3, &place);
  out[threadIdx.x] = place + 1;  // <- bug <- other
}

// The second call's array lies where the first call's did.
__device__ __noinline__ int squares(int count, int wanted) {
  int table[8];
  for (int i = 0; i < count; ++i) table[i] = i * i;
  return table[wanted];  // <- other
}
__global__ void left_by_another_call(int* out, bool bug) {
  const int first = squares(8, 5), second = squares(bug ? 2 : 8, 5);
  out[threadIdx.x] = first + second;  // <- bug
}

__global__ void fresh_heap(int* out, bool bug) {
  int* own = static_cast<int*>(malloc(16));
  own[0] = 1;
  out[threadIdx.x] = own[bug] + 1;  // <- bug <- other
  free(own);
}

__global__ void one_byte_of_a_word(unsigned* out, bool bug) {
  __shared__ __align__(4) unsigned char bytes[4];
  if (threadIdx.x < 4 - bug) bytes[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = *reinterpret_cast<unsigned*>(bytes) + 1;  // <- bug <- other
}

__global__ void part_of_a_vector(float* out, bool bug) {
  __shared__ float4 points[32];
  const int t = threadIdx.x;
  points[t].x = points[t].y = points[t].z = t;
  __syncthreads();
  const float4 point = points[31 - t];           // <- other
  out[t] = point.x + (bug ? point.w : point.z);  // <- bug
}

struct Padded {
  char tag;
  double value;
  short count;
};

__global__ void padding(int* out, bool bug) {
  __shared__ Padded records[2][32];
  const int t = threadIdx.x;
  records[0][t].tag = 1, records[0][t].value = 2;
  if (!bug) records[0][t].count = 3;
  memcpy(&records[1][t], &records[0][t], sizeof(Padded));
  const Padded own = records[1][t];
  out[t] = own.tag + own.value + own.count;  // <- bug
}

__global__ void stores_padding(Padded* out) {
  Padded own;
  own.tag = 1, own.value = threadIdx.x, own.count = 3;
  out[threadIdx.x] = own;
}

struct Flags {
  unsigned ready : 1, spare : 7, level : 5;
};

__global__ void waits_on_an_unset_flag(int* out, bool bug) {
  __shared__ volatile int ticket;
  if (!bug) ticket = 12345;
  int rounds = 0;
  while (ticket != 12345) ++rounds;  // <- bug
  *out = rounds;
}

__global__ void one_bit_field(int* out) {
  __shared__ Flags flags[64];
  const int t = threadIdx.x;
  flags[t].spare = t;
  flags[32 + t].level = t;
  __syncthreads();
  out[t] = flags[31 - t].spare + flags[63 - t].level;
}

__global__ void bit_fields(int* out, bool bug) {
  __shared__ Flags flags[32];
  const int t = threadIdx.x;
  flags[t].ready = 1;
  if (!bug) flags[t].level = t;
  __syncthreads();
  if (flags[31 - t].ready) out[t] = flags[31 - t].level + 1;  // <- bug
}

__global__ void masks_off_the_rest(unsigned* out) {
  __shared__ unsigned words[32];
  reinterpret_cast<unsigned char*>(&words[threadIdx.x])[0] = threadIdx.x;
  out[threadIdx.x] = (words[threadIdx.x] & 0xff) + 1;
}

// A partial tile is moved whole, and only its valid part is used.
__global__ void partial_tile(const int* x, int* out, int n) {
  __shared__ int tile[128];
  int items[4];
  const int t = threadIdx.x;
  for (int i = 0; i < 4; ++i) {
    if (i * 32 + t < n) items[i] = x[i * 32 + t];
  }
  for (int i = 0; i < 4; ++i) tile[i * 32 + t] = items[i];
  __syncthreads();
  for (int i = 0; i < 4; ++i) items[i] = 2 * tile[4 * t + i] + 1;
  for (int i = 0; i < 4; ++i) {
    if (4 * t + i < n) out[4 * t + i] = items[i];
  }
}

__global__ void selects_the_valid(const float* x, float* out, int n) {
  __shared__ float held[64];
  const int t = threadIdx.x;
  if (t < n) held[t] = x[t];
  const float maybe = __shfl_xor_sync(~0U, held[t], 1);
  out[t] = (t ^ 1) < n ? maybe + 1 : 0;
}

// The steps of tests that follow memory from launch to launch.
__global__ void fill(float* x, int n) {
  if (global_id() < n) x[global_id()] = 1;
}

__global__ void copy(const float* from, float* to) { to[global_id()] = from[global_id()]; }

__global__ void twice(const float* x, float* out) { out[global_id()] = 2 * x[global_id()]; }
