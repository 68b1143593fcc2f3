// The types and the names that `kernport stubs` must declare. See test_declarations.py.
#include <cuComplex.h>
#include <cuda_fp16.h>

#include <cstring>
#include <stdexcept>

enum Mode { off, slow = -2, fast = 300 };
enum class Wide : unsigned long long { small = 1, huge = 1ULL << 63 };
namespace paint {
enum class Colour : unsigned char { red = 1, white = 255 };
}
struct Base {
  char tag;
};
union Either {
  int i;
  float f;
};
struct alignas(32) Body : Base {
  struct Inner {
    short grid[2][3];
  };

  float4 position;
  double mass;
  Inner inner;
  Mode mode;
  paint::Colour colour;
  Either either;
  __half weight;
  struct {
    bool alive;
  } state;
  alignas(16) int late;
};
#pragma pack(push, 1)
struct Packed {
  char c;
  double d;
};
#pragma pack(pop)
struct Tail;
struct Hidden;
struct Node {
  Node* next;
  Tail* tail;
  const Hidden* hidden;
};
struct Tail {
  Node node;
  Wide wide;
};
template <class T, int N>
struct Row {
  T values[N];
};
struct Params {
  float gain;
  int bias;
};
struct Keywords {
  int lambda, end, restrict;
};

__global__ void scale(float* x, Params params, int n) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  if (i < n) x[i] = x[i] * params.gain + params.bias;
}

__global__ void spread(double* out, Body body, Packed packed, __half half, cuComplex z, int2 pair,
                       Row<float, 2> row, bool flag, signed char small, Wide wide) {
  const double all[] = {double(body.tag),
                        body.position.w,
                        body.mass,
                        double(body.inner.grid[1][2]),
                        double(body.mode),
                        double(body.colour),
                        body.either.f,
                        __half2float(body.weight),
                        double(body.state.alive),
                        double(body.late),
                        packed.d,
                        __half2float(half),
                        z.y,
                        double(pair.y),
                        row.values[1],
                        double(flag),
                        double(small),
                        double(wide == Wide::huge)};
  memcpy(out, all, sizeof all);
}

__global__ void walk(const Node* node, const Body* bodies, float** table,
                     cudaTextureObject_t texture, void* any) {}

__global__ void rows(const float rows[][3]) {}

__global__ void pick(int* out, int) { *out = 1; }
__global__ void pick(int* out, float) { *out = 2; }

namespace geometry {
template <class T, int N>
__global__ void fill(T* out) {
  *out = T(N);
}
template __global__ void fill<unsigned, -4>(unsigned*);
template __global__ void fill<int, 7>(int*);
}  // namespace geometry

__global__ void normalise(float* out, float eps = 0.5f, int axis = 2) { *out = eps + axis; }

__global__ void def(int* in, int lambda, int stream, int self, int end, int restrict,
                    Keywords Mode) {
  *in = lambda + stream + self + end + restrict + Mode.lambda + Mode.end + Mode.restrict;
}
__global__ void info() {}

__global__ void last_shared(int* out, int count) {
  extern __shared__ int cells[];
  cells[count - 1] = count;
  *out = static_cast<volatile int*>(cells)[count - 1];
}

__constant__ float coefficients[2];

// An inline variable has a "unique" symbol, which the builds for both devices define.
inline int serial = 0;
extern "C" int counted(int number = ++serial) { return number; }

extern "C" Params doubled(Params params, Mode mode, const char* label, double more) {
  if (mode == off) throw std::runtime_error("the mode is off");
  return {float(2 * params.gain + more), 2 * params.bias + mode + int(std::strlen(label))};
}
