#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/complex.h>

#include <cuda/std/complex>

enum Mode { off, slow = -2, fast = 300 };
namespace paint {
enum class Colour : unsigned char { red = 1, white = 255 };
}
struct Base {
  char tag;
};
struct alignas(32) Body : Base {
  float3 position;
  double mass;
  short grid[2][3];
  Mode mode;
  struct {
    bool alive;
  } state;
};
typedef struct {
  const float* in;
  float* out;
  int n;
} Job;
struct Node {
  int value;
  Node* next;
};
struct Mixed {
  char c;
  double d;
};
struct Large {
  double values[40];
};
union Either {
  int i;
  float f;
};
struct Bits {
  unsigned low : 4, high : 28;
};

#define ECHO(name, ...) \
  __global__ void echo_##name(__VA_ARGS__* out, __VA_ARGS__ value) { *out = value; }
ECHO(half, __half)
ECHO(bfloat, __nv_bfloat16)
ECHO(cu_complex, cuComplex)
ECHO(std_complex, cuda::std::complex<double>)
ECHO(thrust_complex, thrust::complex<float>)
ECHO(int4, int4)
ECHO(half2, __half2)
ECHO(mode, Mode)
ECHO(colour, paint::Colour)
ECHO(body, Body)
ECHO(either, Either)
ECHO(bits, Bits)

__global__ void widen(float* out, __half a, __nv_bfloat16 b, cuDoubleComplex z) {
  out[0] = a, out[1] = b, out[2] = z.x, out[3] = z.y;
}

// The shape of call that libffi gets wrong when the struct goes by value.
__global__ void awkward(char a, char b, char c, char d, char e, float f, Mixed m, double* out) {
  *out = a + b + c + d + e + f + m.c + m.d;
}

// The device's DWARF loses both structs.
__global__ void after_large(Large unused, int x, const __grid_constant__ Mixed m, double* out) {
  *out = x + m.d;
}

__global__ void run_job(Job job) {
  for (int i = 0; i < job.n; ++i) job.out[i] = 2 * job.in[i];
}

__global__ void sum_list(const Node* node, int* sum) {
  for (; node; node = node->next) *sum += node->value;
}

__global__ void gather(float** rows, float* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = rows[i][0];
}

__global__ void corner(const float matrix[4][3], float* out) { *out = matrix[3][2]; }
__global__ void second_w(const float4* rows, float* out) { *out = rows[1].w; }

__global__ void pick(int* out, int) { *out = 1; }
__global__ void pick(int* out, float) { *out = 2; }
__global__ void pick(double* out, int) { *out = 3; }
__global__ void tie(int* out, float) { *out = 1; }
__global__ void tie(int* out, double) { *out = 2; }

template <class... Values>
__global__ void total(double* out, Values... values) {
  *out = (0.0 + ... + values.d);
}
template __global__ void total(double*, Mixed, Mixed);

__constant__ float coefficients[2][2] = {{1, 2}, {3, 4}};
namespace counters {
static __device__ int calls = 10;
}
__device__ Mixed settings;

__global__ void use_globals(float* out) {
  ++counters::calls;
  *out = coefficients[1][0] + settings.d;
}

extern "C" Mixed flipped(Mixed m, Mode mode) { return {static_cast<char>(m.c + 1), mode * m.d}; }
