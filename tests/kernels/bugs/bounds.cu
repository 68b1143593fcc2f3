// Accesses that leave their buffer or variable, are misaligned, or write through a const pointer.

#include <cstdint>
#include <cstring>

#include "common.cuh"

__global__ void unguarded(float* x, int n, bool bug) {
  const int i = global_id();
  if (bug || i < n) x[i] *= 2;  // <- bug
}

__global__ void unguarded_sum(const float* a, const float* b, float* c, int n, bool bug) {
  const int i = global_id();
  if (bug || i < n) c[i] = a[i] + b[i];  // <- bug
}

__global__ void difference(const float* x, float* out, int n, bool bug) {
  const int i = global_id();
  if (i >= n || (!bug && i == 0)) return;
  out[i] = x[i] - x[i - 1];  // <- bug
}

__global__ void grid_stride(double* x, size_t n, bool bug) {
  for (size_t i = global_id(); i < n + bug; i += gridDim.x * blockDim.x) x[i] = 1.5;  // <- bug
}

__global__ void wrong_pitch(const short* image, int* out, int width, int height, bool bug) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  out[y * width + x] = image[y * (bug ? height : width) + x];  // <- bug
}

__global__ void volume(float* cells, int side, bool bug) {
  const int x = threadIdx.x, y = threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  if (bug || z < side) cells[(z * side + y) * side + x] = z;  // <- bug
}

__global__ void grey(const unsigned char* rgb, unsigned char* out, int n, bool bug) {
  const int i = global_id();
  if (i >= n) return;
  int sum = 0;
  for (int channel = 0; channel < 3 + bug; ++channel) sum += rgb[3 * i + channel];  // <- bug
  out[i] = sum / 3;
}

__global__ void vector_tail(const float* x, float* out, int n, bool bug) {
  const int i = global_id();
  if (i >= (bug ? n + 3 : n) / 4) return;
  const float4 four = reinterpret_cast<const float4*>(x)[i];  // <- bug
  out[i] = four.x + four.y + four.z + four.w;
}

struct Particle {
  float position[3];
  int kind;
  double mass;
};

__global__ void next_particle(const Particle* particles, double* out, int n, bool bug) {
  const int i = global_id();
  if (i < n - !bug) out[i] = particles[i + 1].mass;  // <- bug
}

__global__ void gather(const float* table, const int* places, float* out, int n, bool bug) {
  const int place = places[threadIdx.x];
  if (bug || place < n) out[threadIdx.x] = __ldg(table + place);  // <- bug
}

__global__ void count_bytes(const signed char* text, int* counts, bool bug) {
  const signed char letter = text[threadIdx.x];
  atomicAdd(&counts[bug ? letter : static_cast<unsigned char>(letter)], 1);  // <- bug
}

__global__ void unsigned_wraps(const int* x, int* out, bool bug) {
  const unsigned before = threadIdx.x - 1;
  if (bug || threadIdx.x > 0) out[threadIdx.x] = x[before];  // <- bug
}

__global__ void optional_bias(const float* bias, float* out, bool bug) {
  if (bug || bias) out[threadIdx.x] += bias[threadIdx.x];  // <- bug
}

__global__ void discarded_read(const float* x, float* out, int n, bool bug) {
  const int i = global_id();
  const float value = x[bug ? i : min(i, n - 1)];  // <- bug
  if (i < n) out[i] = value;
}

__global__ void copies_bytes(const int* from, int* to, int n, bool bug) {
  memcpy(to, from, n * sizeof(int) + bug);  // <- bug
}

__global__ void into_next_view(int* first, int* second, int n, bool bug) {
  const int i = global_id();
  if (i < n + bug) first[i] = 1;  // <- bug
  if (i < n && i > 0) second[i] = 2;
}

__global__ void into_previous_view(const int* first, const int* second, int* out, bool bug) {
  const int i = threadIdx.x;
  out[i] = first[i] + second[i - bug];  // <- bug
}

__global__ void overlapping_views(const int* whole, const int* part, int* out, bool bug) {
  const int i = threadIdx.x;
  out[i] = whole[i] + part[i % (8 + bug)];  // <- bug
}

__global__ void chosen_view(const int* even, const int* odd, int* out, int n, bool bug) {
  const int i = threadIdx.x;
  const int* from = i % 2 ? odd : even;
  out[i] = from[i == 0 && bug ? n : i / 2];  // <- bug
}

__global__ void swapped_views(int* a, int* b, int n, bool bug) {
  for (int round = 0; round < 3; ++round) {
    b[threadIdx.x] = a[threadIdx.x + (bug && round == 2)] + n;  // <- bug
    int* const other = a;
    a = b, b = other;
  }
}

__device__ __noinline__ float element(const float* values, int i) {
  return values[i];  // <- bug
}
__global__ void in_a_function(const float* a, const float* b, float* out, bool bug) {
  out[threadIdx.x] = element(b, threadIdx.x) + element(a, threadIdx.x + bug);
}

__device__ int heap_sum(const int* heap, int node, int last) {
  if (node > last) return 0;
  const int own = heap[node];  // <- bug
  return own + heap_sum(heap, 2 * node + 1, last) + heap_sum(heap, 2 * node + 2, last);
}
__global__ void in_recursion(const int* tree, int* out, int n, bool bug) {
  out[threadIdx.x] = heap_sum(tree, threadIdx.x, bug ? n : n - 1);
}

__global__ void pointer_table(float** rows, int n, bool bug) {
  if (threadIdx.x < n + (bug && blockIdx.x == 1)) rows[blockIdx.x][threadIdx.x] = 1;  // <- bug
}

__global__ void local_pointer_table(const int* a, const int* b, int* out, int n, bool bug) {
  const int* both[2] = {a, b};
  const int i = threadIdx.x;
  out[i] = both[i % 2][i == 0 && bug ? n : i];  // <- bug
}

__global__ void shared_pointer(const int* a, const int* b, int* out, bool bug) {
  __shared__ const int* source;
  if (threadIdx.x == 0) source = a;
  __syncthreads();
  out[threadIdx.x] = b[0] + source[threadIdx.x + bug];  // <- bug
}

__device__ __noinline__ int sum_backwards(const int* begin, const int* end) {
  int sum = 0;
  while (end != begin) sum += *--end;  // <- bug
  return sum;
}
__global__ void from_the_end(const int* a, const int* b, int* out, int n, bool bug) {
  *out = sum_backwards(a, a + n) + sum_backwards(b - bug, b + n);
}

__global__ void keeps_an_end(const int* a, const int* b, const int** ends, int* out, int n) {
  if (threadIdx.x == 0) ends[0] = a + n, ends[1] = b + n;
  __syncthreads();
  out[threadIdx.x] = ends[threadIdx.x % 2][-1];
}

__global__ void pointer_sums(const int* a, const int* b, int* out, int n) {
  const int* from_one = b - 1;
  const auto* aligned = reinterpret_cast<const int*>((uintptr_t(a) + 31) & ~uintptr_t(15));
  const int* middle = a + n / 2;
  out[threadIdx.x] = from_one[threadIdx.x + 1] + *aligned + b[middle - a];
}

struct Image {
  int width, height;
  float* pixels;
};

__global__ void in_a_struct(Image image, Image next, bool bug) {
  const int x = threadIdx.x, y = threadIdx.y;
  if (y < image.height + bug && x < image.width) image.pixels[y * image.width + x] = 1;  // <- bug
  if (x == 0 && y == 0) next.pixels[next.width] = 2;
}

__global__ void shared_into_next(int* out, bool bug) {
  __shared__ int keys[32], values[32];
  const int t = threadIdx.x;
  keys[t] = values[t] = t;
  __syncthreads();
  out[t] = values[t] + keys[bug ? t + 1 : t];  // <- bug
}

__global__ void shared_halo(const float* x, float* out, bool bug) {
  __shared__ float spare[64], window[64];
  const int t = threadIdx.x;
  spare[t] = window[t] = x[t];
  __syncthreads();
  if (bug || t > 0) out[t] = spare[t] + window[t - 1];  // <- bug
}

__global__ void shared_tile(double* out, bool bug) {
  __shared__ double tile[8][9];
  const int x = threadIdx.x, y = threadIdx.y;
  if (bug || y < 8) tile[y][x] = x;  // <- bug
  __syncthreads();
  if (y < 8) out[y * 9 + x] = tile[y][x];
}

__device__ __noinline__ void set(int* values, int i) {
  values[i] = i;  // <- bug
}
__global__ void shared_in_a_function(int* out, bool bug) {
  __shared__ int small[5], large[50];
  set(large, threadIdx.x);
  if (threadIdx.x < 5 + bug) set(small, threadIdx.x);
  __syncthreads();
  set(out, large[threadIdx.x] + small[0]);
}

__global__ void dynamic_too_small(float* out, int n, bool bug) {
  extern __shared__ float staged[];
  if (threadIdx.x < n + bug) staged[threadIdx.x] = 1;  // <- bug
  __syncthreads();
  if (threadIdx.x < n) out[threadIdx.x] = staged[threadIdx.x];
}

__global__ void dynamic_forgotten(int* out, bool bug) {
  __shared__ int fixed[64];
  extern __shared__ int rest[];
  fixed[threadIdx.x] = 1;
  if (bug) rest[threadIdx.x] = 2;  // <- bug
  out[threadIdx.x] = fixed[threadIdx.x];
}

__global__ void dynamic_in_parts(double* out, int n, bool bug) {
  extern __shared__ double sums[];
  int* counts = reinterpret_cast<int*>(sums + n);
  char* flags = reinterpret_cast<char*>(counts + n);
  const int t = threadIdx.x;
  sums[t] = counts[t] = flags[t] = 1;
  __syncthreads();
  out[t] = sums[t] + counts[t] + flags[t + bug];  // <- bug
}

__global__ void local_into_next(int* out, int n, bool bug) {
  int first[8], second[8];
  for (int i = 0; i < n; ++i) second[i] = i;
  for (int i = 0; i < n + bug; ++i) first[i] = i;  // <- bug
  out[threadIdx.x] = first[threadIdx.x % n] + second[threadIdx.x % n];
}

__global__ void local_unrolled(float* out, bool bug) {
  float taps[4] = {1, 2, 3, 4}, sum = 0;
#pragma unroll
  for (int i = 0; i <= 4; ++i) {
    if (bug || i < 4) sum += taps[i];  // <- bug
  }
  out[threadIdx.x] = sum;
}

__device__ __noinline__ void spell(char* digits, int number) {
  do {
    *digits++ = '0' + number % 10;  // <- bug
  } while (number /= 10);
}
__global__ void local_in_a_function(char* out, bool bug) {
  char text[3], spare[13];
  spell(spare, 123456);
  spell(text, bug && threadIdx.x == 2 ? 1000 : 999);
  out[threadIdx.x] = text[threadIdx.x % 3] + spare[threadIdx.x % 6];
}

__device__ int totals[10], after_totals[10];
__global__ void device_variable(bool bug) {
  if (threadIdx.x < 10 + bug) totals[threadIdx.x] = after_totals[0];  // <- bug
}

__constant__ float weights[5] = {1, 2, 3, 2, 1}, after_weights[5] = {7};
__global__ void constant_variable(float* out, bool bug) {
  for (int i = 0; i < 5 + bug; ++i) out[threadIdx.x] += weights[i] * after_weights[0];  // <- bug
}

__global__ void heap_overrun(int* out, int n, bool bug) {
  int* own = static_cast<int*>(malloc(n * sizeof(int)));
  for (int i = 0; i < n + bug; ++i) own[i] = i;  // <- bug
  out[global_id()] = own[n - 1];
  free(own);
}

__global__ void heap_after_free(int* out, bool bug) {
  int* old = new int[4]{1, 2, 3, 4};
  if (bug) delete[] old;
  int* fresh = new int[4]{5, 6, 7, 8};
  out[threadIdx.x] = old[1] + fresh[1];  // <- bug
  if (!bug) delete[] old;
  delete[] fresh;
}

__global__ void stores_a_vector(float* out, bool bug) {
  float* row = out + threadIdx.x * (bug ? 6 : 8);
  *reinterpret_cast<float4*>(row) = make_float4(1, 2, 3, threadIdx.x);  // <- bug
}

struct Four {
  float a, b, c, d;
};
__device__ Four four_from(float a) { return {a, a + 1, a + 2, a + 3}; }
__global__ void stores_a_struct(float* out) {
  *reinterpret_cast<Four*>(out + threadIdx.x * 5) = four_from(threadIdx.x);
}

__global__ void vector_at_odd_row(const float* x, float* out, bool bug) {
  const float* row = x + threadIdx.x * (bug ? 6 : 8);
  const float4 four = *reinterpret_cast<const float4*>(row);  // <- bug
  out[threadIdx.x] = four.x + four.y + four.z + four.w;
}

__global__ void packed_header(unsigned char* bytes, bool bug) {
  *reinterpret_cast<unsigned*>(bytes + (bug ? 3 : 4)) = 0xfeed;  // <- bug
}

__global__ void doubles_after_ints(int* out, int n, bool bug) {
  extern __shared__ __align__(8) int parts[];
  parts[threadIdx.x] = 1;
  reinterpret_cast<double*>(parts + n + !bug)[threadIdx.x] = 2;  // <- bug
  out[threadIdx.x] = parts[threadIdx.x];
}

__global__ void wide_atomic(unsigned* words, bool bug) {
  atomicAdd(reinterpret_cast<unsigned long long*>(words + 2 - bug), 1);  // <- bug
}

__global__ void casts_const_away(const float* in, float* out, bool bug) {
  (bug ? const_cast<float*>(in) : out)[threadIdx.x] = 1;  // <- bug
}

__device__ __noinline__ void bump(void* counter) {
  atomicAdd(static_cast<int*>(counter), 1);  // <- bug
}
__global__ void const_atomic(const int* __restrict__ limits, int* counts, bool bug) {
  bump(bug ? (void*)limits : counts);
}

struct Scaling {
  const float* from;
  float* to;
};

__global__ void const_field(Scaling job, bool bug) {
  (bug ? (float*)job.from : job.to)[threadIdx.x] = 2;  // <- bug
}

__global__ void in_place(const float* in, float* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

__global__ void const_table(float* const* rows) { rows[blockIdx.x][threadIdx.x] = 1; }
