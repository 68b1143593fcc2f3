// For the tests of how arguments reach a check. Most have a bug only with the wrong arguments.
#include <cassert>

struct Image {
  int width;
  const float* pixels;
  float* planes[2];
};
struct Link {
  int value;
  Link* next;
};

__device__ int counter;
__constant__ int offsets[2];
__device__ int* stored;
__device__ int* to_counter = &counter;

__global__ void put(int* out, int index) { out[index] = 7; }
__global__ void get(const int* __restrict__ in, int index, int* out) { *out = in[index]; }
__global__ void put_const(const int* __restrict__ in) { *const_cast<int*>(in) = 1; }
__global__ void put_bytes(void* out, int index) { static_cast<short*>(out)[index] = 1; }
__global__ void put_pair(int* out) { *reinterpret_cast<int2*>(out) = make_int2(1, 2); }
__global__ void put_by_number(unsigned long long address) { *reinterpret_cast<int*>(address) = 1; }
__global__ void put_in_table(int** table, int row, int index) { table[row][index] = 7; }
__global__ void collide(int* out) { *out = threadIdx.x; }
__global__ void number(int* out) { out[threadIdx.x] = threadIdx.x; }
__global__ void shift(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }

__global__ void branch_on(const int* in, int index, int* out) {
  if (in[index] == 12345) *out = 1;
}

__global__ void shade(char tag, Image image, int from, int to) {
  image.planes[1][to] = image.pixels[from] + tag;
}

__global__ void overrun_locally(int* out) {
  int pair[2];
  for (int i = 0; i <= 2; ++i) pair[i] = i;
  *out = pair[0];
}

__global__ void excused(int* out) {
  *out = threadIdx.x;  // kernport: allow race
}

__global__ void sum_links(Link* link, int wanted) {
  int sum = 0;
  for (; link; link = link->next) sum += link->value++;
  assert(sum == wanted);
}

__global__ void count(int wanted) {
  static int calls;
  assert(counter + offsets[1] + 100 * calls == wanted);
  assert(to_counter == &counter);
  ++counter, ++calls;
}

__global__ void count_through(int* alias) {
  *alias += 1;
  assert(counter == *alias);
}

__global__ void put_stored(int wanted) {
  assert(*stored == wanted);
  *stored = 7;
}

__global__ void store_heap() { stored = static_cast<int*>(malloc(4)); }

__global__ void sample(cudaTextureObject_t plane, cudaTextureObject_t line, float wanted) {
  assert(tex2D<float>(plane, 1.0f, 1.5f) + tex1Dfetch<float>(line, 1) == wanted);
}

__global__ void paint(cudaSurfaceObject_t plane) { surf2Dwrite(9.0f, plane, 0, 0); }

__global__ void spin(const volatile int* flag) {
  while (*flag == 0) {
  }
}

extern "C" int number_all(int* out, int threads, const char* label, cudaStream_t stream) {
  if (threads > 0 && label[0] == 'x') number<<<1, threads, 0, stream>>>(out);
  return threads;
}

extern "C" void fill_on_host(int* out) { *out = 3; }
