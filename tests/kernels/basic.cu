#include <cstddef>
#include <cstdint>

// Each writes its argument to out[0].
#define ECHO(name, Type) \
  __global__ void echo_##name(Type* out, Type value) { *out = value; }
ECHO(bool, bool)
ECHO(int8, signed char)
ECHO(int16, short)
ECHO(int32, int)
ECHO(int64, long long)
ECHO(uint8, unsigned char)
ECHO(uint16, uint16_t)
ECHO(uint32, unsigned)
ECHO(uint64, size_t)
ECHO(float32, float)
ECHO(float64, double)

template <class T>
__global__ void add(const T* a, const T* b, T* c, size_t n) {
  const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}
template __global__ void add<int>(const int*, const int*, int*, size_t);
template __global__ void add<float>(const float*, const float*, float*, size_t);
template __global__ void add<double>(const double*, const double*, double*, size_t);

__global__ void vadd(const float* __restrict__ a, const float* __restrict__ b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void add_matrices(const float* a, const float* b, float* c, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int i = row * columns + column;
  if (row < rows && column < columns) c[i] = a[i] + b[i];
}

__global__ void add_two(int a, int b, int* sum) { *sum = a + b; }

// Adds 1 + its own index to each cell of a width x height x depth box.
__global__ void number_cells(int* cells, int width, int height, int depth) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  const int i = (z * height + y) * width + x;
  if (x < width && y < height && z < depth) cells[i] += i + 1;
}

__device__ void report_sizes(unsigned* out) {
  if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z != 0) return;
  const unsigned sizes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int i = 0; i < 6; ++i) out[i] = sizes[i];
}
__global__ void sizes(unsigned* out) { report_sizes(out); }
__global__ void __launch_bounds__(96) bounded_sizes(unsigned* out) { report_sizes(out); }

// More integers and more reals than there are registers for, so both spill to the stack.
__global__ void many(double* out, int8_t a, float b, uint8_t c, double d, int16_t e, float f,
                     uint16_t g, double h, bool i, float j, int k, double l, unsigned m, float n,
                     int64_t o, double p, int8_t q, float r, uint64_t s, double t) {
  double* next = out;
  const auto put = [&](double value) { *next++ = value; };
  put(a), put(b), put(c), put(d), put(e), put(f), put(g), put(h), put(i), put(j);
  put(k), put(l), put(m), put(n), put(o), put(p), put(q), put(r), put(s), put(t);
}

__global__ void address_of(uint64_t* out, const void* pointer) {
  *out = reinterpret_cast<uint64_t>(pointer);
}

__global__ void nothing() {}
__global__ void option_names(int* out, int block, int stream) { *out = 10 * block + stream; }

namespace outer::inner {
__global__ void nested(int* out) { *out = 1; }
extern "C" __global__ void plain_c(int* out) { *out = 2; }
}  // namespace outer::inner
static __global__ void file_local(int* out) { *out = 3; }
namespace {
__global__ void anonymous(int* out) { *out = 4; }
}  // namespace
__global__ void overloaded(int* out) { *out = 5; }
__global__ void overloaded(float* out) { *out = 6; }

// The names of a Library's own members, and of methods that every Ruby object has.
__global__ void close(int* out) { *out = 7; }
__global__ void info(int* out) { *out = 8; }
__global__ void reload(int* out) { *out = 9; }
__global__ void display(int* out) { *out = 10; }
__global__ void format(int* out) { *out = 11; }
