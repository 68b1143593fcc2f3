// For kernels in Ruby to include, and for the types of their buffers.
#include <cuda_fp16.h>

enum class Sort : short { plain, heavy };
struct Particle {
  bool alive;
  float3 at;
  double mass;
  int cells[2][3];
  Sort sort;
  __half tint;
  float* unusable;
};
union Either {
  int whole;
  float real;
};
__global__ void uses_the_types(Particle* p, float4* v, Either* e) {
  p->mass = v->x + e->real + p->cells[0][0];
}

__device__ float smoothstep(float t) { return t * t * (3 - 2 * t); }
__device__ int kind_of(float) { return 32; }
__device__ int kind_of(double) { return 64; }
template <class T>
__device__ T mix(T a, T b, T share) {
  return a + (b - a) * share;
}
__device__ double momentum(const Particle& p, double speed) { return p.mass * speed; }
__device__ float3 doubled(float3 v) { return {2 * v.x, 2 * v.y, 2 * v.z}; }
__device__ void swap_ends(int* row, int length) {
  const int first = row[0];
  row[0] = row[length - 1];
  row[length - 1] = first;
}
