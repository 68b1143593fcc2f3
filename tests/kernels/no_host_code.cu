// Kernels alone, with the headers that such a file usually has.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <stdio.h>

#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

struct Item {
  uint8_t flag;
  int64_t count;
};
static_assert(offsetof(Item, count) == 8);

__constant__ float lowest = -INFINITY;

__global__ void constants(double* out) {
  const double all[] = {
      M_PI,    M_E,     M_SQRT2, M_LN2,   FLT_MAX,    FLT_MIN,         FLT_EPSILON,
      DBL_MAX, DBL_MIN, lowest,  INT_MIN, UINT32_MAX, 1.0 * INT64_MAX, 1.0 * std::isnan(NAN)};
  out[threadIdx.x] = all[threadIdx.x];
}

__global__ void roots(const half* x, float* out, Item item) {
  const std::size_t i = cooperative_groups::this_grid().thread_rank();
  assert(item.flag);
  out[i] = std::sqrt(__half2float(x[i])) + item.count;
}

template <class T>
__global__ void is_real(T* out) {
  *out = std::is_floating_point_v<T>;
}
