// Races that barriers, __syncwarp and atomics would prevent. ordering.cu has fences and flags.

#include "common.cuh"

__global__ void reverse(int* x, bool bug, bool mirror) {
  __shared__ int held[128];
  const int t = thread_id(mirror), i = blockIdx.x * blockDim.x + t;
  held[t] = x[i];  // <- bug
  if (!bug) __syncthreads();
  x[i] = held[blockDim.x - 1 - t];  // <- other
}

__global__ void broadcast(const float* x, float* out, bool bug, bool mirror) {
  __shared__ float scale;
  const int t = thread_id(mirror);
  if (t == 0) scale = x[blockIdx.x];  // <- bug
  if (!bug) __syncthreads();
  out[global_id()] = scale * t;  // <- other
}

__global__ void tile_reused(const float* x, float* out, bool bug, bool mirror) {
  __shared__ float tile[64];
  const int t = thread_id(mirror);
  float sum = 0;
  for (int round = 0; round < 3; ++round) {
    tile[t] = x[round * 64 + t];  // <- bug
    __syncthreads();
    for (int i = 0; i < 64; ++i) sum += tile[i];  // <- other
    if (!bug) __syncthreads();
  }
  out[t] = sum;
}

__global__ void transposed(double* x, bool bug) {
  __shared__ double tile[7][7];
  const int column = threadIdx.x, row = threadIdx.y;
  tile[row][column] = x[row * 7 + column];  // <- bug
  if (!bug) __syncthreads();
  x[row * 7 + column] = tile[column][row];  // <- other
}

__global__ void tree(const int* x, int* out, bool bug, bool mirror) {
  extern __shared__ int partial[];
  const int t = thread_id(mirror);
  partial[t] = x[t];
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];  // <- bug <- other
    if (!bug) __syncthreads();
  }
  if (t == 0) *out = partial[0];
}

__global__ void scan_in_place(int* x, bool bug, bool mirror) {
  __shared__ int sums[96];
  const int t = thread_id(mirror);
  sums[t] = x[t];
  for (int step = 1; step < 96; step *= 2) {
    __syncthreads();
    const int before = t >= step ? sums[t - step] : 0;  // <- bug
    if (!bug) __syncthreads();
    sums[t] += before;  // <- other
  }
  x[t] = sums[t];
}

__device__ __noinline__ float block_first(float value, int t, bool bug) {
  __shared__ float result;
  if (!bug) __syncthreads();
  if (t == 0) result = value;  // <- bug
  __syncthreads();
  return result;  // <- other
}
__global__ void called_twice(const float* x, float* out, bool bug, bool mirror) {
  const int t = thread_id(mirror);
  out[t] = block_first(x[1], t, bug) + block_first(x[2], t, bug);
}

// Only the last of many steps shows the race.
__global__ void long_histogram(int* out, int reader, bool bug) {
  __shared__ int bins[7];
  if (threadIdx.x < 7) bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = 0; i < 1000; ++i) atomicAdd(&bins[(threadIdx.x * 3 + i) % 7], 1);  // <- bug
  bug ? __syncwarp() : __syncthreads();
  if (threadIdx.x == reader) *out = bins[3];  // <- other
}

// The first lane has ended by the time that the others meet.
__global__ void ends_outside_the_mask(int* flag, int* out, bool bug) {
  __shared__ int cell;
  if (threadIdx.x == 0) {
    cell = 1;  // <- bug
    atomicExch(flag, 1);
    asm volatile("exit;");
  }
  while (atomicAdd(flag, 0) == 0) {
  }
  __syncwarp(bug ? ~1U : ~0U);
  out[threadIdx.x] = cell;  // <- other
}

__global__ void many_readers(int* x, int* out, int writer, bool bug) {
  out[global_id()] = x[threadIdx.x];                     // <- other
  if (bug && global_id() == writer) x[threadIdx.x] = 7;  // <- bug
}

// Only the first of the readers is in another warp than the writer.
__global__ void hidden_reader(int* out, bool bug, bool mirror) {
  __shared__ int cell;
  const int t = thread_id(mirror);
  if (t == 0) cell = 1;
  __syncthreads();
  if (t == 0 || t >= 32) out[t] = cell;  // <- bug
  bug ? __syncwarp() : __syncthreads();
  if (t == 63) cell = 2;  // <- other
}

// Every thread reads, and then one of the readers writes.
__global__ void reader_writes(int* cell, int* out, int writer, bool bug) {
  out[threadIdx.x] = *cell;  // <- bug
  if (!bug) __syncthreads();
  if (threadIdx.x == writer) *cell = 7;  // <- other
}

__global__ void many_barriers_later(int* out, int rounds, bool bug) {
  __shared__ int cells[2];
  for (int round = 0; round < rounds; ++round) {
    cells[threadIdx.x] = round;  // <- bug
    if (!bug || round < rounds - 1) __syncthreads();
    out[threadIdx.x] = cells[1 - threadIdx.x];  // <- other
    __syncthreads();
  }
}

__global__ void counting_barriers(int* out, bool bug, bool mirror) {
  __shared__ int held[64];
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  const int count = bug ? __any_sync(~0U, t) : __syncthreads_count(t);
  out[t] = held[63 - t] + count;  // <- other
}

__global__ void fence_for_barrier(int* out, bool bug, bool mirror) {
  __shared__ int held[64];
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  bug ? __threadfence_block() : __syncthreads();
  out[t] = held[63 - t];  // <- other
}

__global__ void leaves_early(int* out, int n) {
  __shared__ int held[96];
  const int t = threadIdx.x;
  if (t >= n) return;
  held[t] = t;
  __syncthreads();
  out[t] = held[n - 1 - t];
}

__global__ void within_a_warp(int* out, bool bug, bool mirror) {
  __shared__ int held[64];
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  if (!bug) __syncwarp();
  out[global_id()] = held[t ^ 1];  // <- other
}

__global__ void syncwarp_between_warps(int* out, bool bug, bool mirror) {
  __shared__ int held[64];
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  __syncwarp();
  out[t] = held[t ^ (bug ? 32 : 16)];  // <- other
}

__global__ void half_warps(int* out, bool bug) {
  __shared__ int held[32];
  const int t = threadIdx.x;
  held[t] = t;  // <- bug
  __syncwarp(t < 16 ? 0xffff : 0xffff0000);
  out[t] = held[t ^ (bug ? 16 : 8)];  // <- other
}

// Lane 0 reaches lane 2 through lane 1.
__global__ void chain_of_masks(int* out, bool bug) {
  __shared__ int cell;
  const int t = threadIdx.x;
  if (t == 0) cell = 5;  // <- bug
  if (!bug && t < 2) __syncwarp(0x3);
  if (t == 1 || t == 2) __syncwarp(0x6);
  if (bug && t < 2) __syncwarp(0x3);
  if (t == 2) *out = cell;  // <- other
}

__global__ void shuffle_for_syncwarp(int* out, bool bug, bool mirror) {
  __shared__ int held[32];
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  const int partner = __shfl_xor_sync(~0U, t, 1);
  if (!bug) __syncwarp();
  out[t] = held[partner];  // <- other
}

__global__ void volatile_warp_sum(const int* x, int* out, bool bug, bool mirror) {
  __shared__ volatile int partial[64];
  const int t = thread_id(mirror);
  partial[t] = x[t], partial[t + 32] = 0;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    const int sum = partial[t] + partial[t + step];  // <- bug
    if (!bug) __syncwarp();
    partial[t] = sum;  // <- other
    __syncwarp();
  }
  if (t == 0) *out = partial[0];
}

// Warps 0 and 1 meet at one barrier, and 2 and 3 at another.
__global__ void named_barriers(int* out, bool bug, bool mirror) {
  __shared__ int held[128];
  const int t = thread_id(mirror);
  held[t] = t;  // <- bug
  asm volatile("bar.sync %0, 64;" ::"r"(1 + t / 64) : "memory");
  out[t] = held[t ^ (bug ? 64 : 32)];  // <- other
}

__global__ void producer_arrives(int* out, bool bug, bool mirror) {
  __shared__ int held[32];
  const int t = thread_id(mirror);
  if (t < 32) {
    if (bug) asm volatile("bar.arrive 1, 64;" ::: "memory");
    held[t] = t;  // <- bug
    if (!bug) asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[t] = held[t - 32];  // <- other
  }
}

__global__ void plain_sum(const float* x, float* total, bool bug) {
  const float own = x[global_id()];
  if (bug) *total += own;  // <- bug <- other
  if (!bug) atomicAdd(total, own);
}

// Every thread reads 0 and stores 1, which is no store of one same value.
__global__ void plain_count(int* count, bool bug) {
  if (bug && threadIdx.x == 0) ++*count;  // <- bug <- other
  if (!bug) atomicAdd(count, 1);
}

__global__ void plain_histogram(const int* keys, int* out, bool bug) {
  __shared__ int bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  int* bin = &bins[keys[threadIdx.x]];
  if (bug) *bin += 1;  // <- bug <- other
  if (!bug) atomicAdd(bin, 1);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void cleared_by_block_0(int* total, bool bug, bool mirror) {
  if (global_id(mirror) == 0) *total = 0;  // <- bug
  __syncthreads();
  if (bug || block_id(mirror) == 0) atomicAdd(total, 1);  // <- other
}

__global__ void reads_a_running_sum(int* total, int* out, bool bug, bool mirror) {
  atomicAdd(total, 1);  // <- bug
  if (!bug) __syncthreads();
  if (thread_id(mirror) == 0) *out = *total;  // <- other
}

__global__ void barrier_between_blocks(int* x, int* out, bool bug, bool mirror) {
  const int i = global_id(mirror);
  x[i] = i + 1;  // <- bug
  __syncthreads();
  out[i] = x[i ^ (bug ? blockDim.x : 1)];  // <- other
}

__global__ void smooth_in_place(float* x, float* out, int n, bool bug, bool mirror) {
  const int i = global_id(mirror);
  if (i > 0 && i < n - 1) (bug ? x : out)[i] = x[i - 1] + x[i + 1];  // <- bug <- other
}

__global__ void far_apart(int* x, int* out, bool bug, bool mirror) {
  const int i = global_id(mirror), last = gridDim.x * blockDim.x - 1;
  x[i] = i + 1;                             // <- bug
  if (i == last) *out = x[bug ? 0 : last];  // <- other
}

__global__ void forgets_the_block(int* out, bool bug) {
  out[bug ? threadIdx.x : global_id()] = blockIdx.x + 1;  // <- bug <- other
}

__global__ void forgets_the_row(short* out, bool bug) {
  out[threadIdx.x + (bug ? 0 : threadIdx.y * blockDim.x)] = threadIdx.y + 1;  // <- bug <- other
}

__global__ void shifted_views(const int* in, int* out, bool bug, bool mirror) {
  const int t = thread_id(mirror);
  const int value = in[t];  // <- bug
  if (!bug) __syncthreads();
  out[t] = value;  // <- other
}

__global__ void neighbouring_bytes(unsigned char* x, bool bug, bool mirror) {
  const int i = global_id(mirror);
  x[i] = i + 1;                      // <- bug
  if (i == 1) x[bug ? 2 : 1] = 200;  // <- other
}

__global__ void bytes_of_a_word(unsigned* out, bool bug, bool mirror) {
  __shared__ __align__(4) unsigned char bytes[64];
  const int t = thread_id(mirror);
  bytes[t] = t;  // <- bug
  if (!bug) __syncthreads();
  if (t % 4 == 3) out[t] = reinterpret_cast<unsigned*>(bytes)[t / 4];  // <- other
}

__global__ void part_of_a_vector(float* x, float* out, bool bug, bool mirror) {
  const int t = thread_id(mirror);
  reinterpret_cast<float4*>(x)[t] = make_float4(1, 2, 3, 4);  // <- bug
  if (t > 0) out[t] = x[4 * t - bug];                         // <- other
}

struct Mixed {
  char tag;
  short count;
  int sum;
};

__global__ void fields_of_a_struct(int* out, bool bug, bool mirror) {
  __shared__ Mixed record;
  const int t = thread_id(mirror);
  if (t == 0) record.tag = 1;
  if (t == 33) record.count = 2;  // <- bug
  if (t == 1) record.sum = 3;
  if (t == (bug ? 2 : 33)) record.count = 4;  // <- other
  __syncthreads();
  out[t] = record.tag + record.count + record.sum;
}

struct Bits {
  unsigned low : 4, high : 4;
};

__global__ void bit_fields(int* out, bool bug, bool mirror) {
  __shared__ Bits bits;
  const int t = thread_id(mirror);
  if (t == 0) bits = Bits{};
  __syncthreads();
  if (t == 0) bits.low = 1;  // <- bug
  if (!bug) __syncthreads();
  if (t == 1) bits.high = 2;  // <- other
  __syncthreads();
  out[t] = bits.low + bits.high;
}

__device__ int winner;
__global__ void last_writer_wins(bool bug) {
  winner = bug ? global_id() : 1;  // <- bug <- other
}

__global__ void same_value(const int* x, bool* found, int* out) {
  __shared__ int any;
  any = 0;
  __syncthreads();
  if (x[global_id()] % 3 == 0) any = 1, *found = true;
  if (x[global_id()] % 5 == 0) *found = true;
  __syncthreads();
  out[global_id()] = any;
}

__global__ void on_the_heap(int* out, bool bug, bool mirror) {
  __shared__ int* common;
  const int t = thread_id(mirror);
  if (t == 0) common = new int[64];
  __syncthreads();
  int* cells = common;
  cells[t] = t;  // <- bug
  if (!bug) __syncthreads();
  out[t] = cells[63 - t];  // <- other
  __syncthreads();
  if (t == 0) delete[] cells;
}

// The allocator hands one thread's freed memory to another.
__global__ void heap_reused(int* out) {
  for (int round = 0; round < 4; ++round) {
    int* own = new int(global_id());
    out[global_id()] += *own;
    delete own;
  }
}
