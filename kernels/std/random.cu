// One thread for each group. Its numbers are the first of the Philox subsequence with its index, so
// they depend on neither the device nor the length.
#include <curand_kernel.h>

#include "common.cuh"

namespace {

__device__ curandStatePhilox4_32_10_t start(uint64_t seed) {
  curandStatePhilox4_32_10_t state;
  curand_init(seed, thread_index(), 0, &state);
  return state;
}

/// A real has as many bits as it can hold at every size below 1.
__device__ T from_bits(Bits bits) {
  constexpr int digits = sizeof(T) == 4 ? 24 : 53;
  if (!is_real) return static_cast<T>(bits);
  return static_cast<T>(bits >> (8 * sizeof(T) - digits)) / static_cast<T>(Bits{1} << digits);
}

template <class Make>
__device__ void store_group(T* out, size_t n, Make make) {
  const size_t first = thread_index() * group_size;
  for (size_t i = 0; i < group_size; ++i) {
    if (first + i < n) out[first + i] = make(i);
  }
}

}  // namespace

__global__ void uniform(T* out, size_t n, uint64_t seed) {
  auto state = start(seed);
  const uint4 drawn = curand4(&state);
  const uint64_t words[] = {drawn.x, drawn.y, drawn.z, drawn.w};
  store_group(out, n, [&](size_t i) {
    return from_bits(
        static_cast<Bits>(sizeof(T) == 4 ? words[i] : words[2 * i] | words[2 * i + 1] << 32));
  });
}

__global__ void normal(T* out, size_t n, uint64_t seed) {
  auto state = start(seed);
  if constexpr (sizeof(T) == 4) {
    const float4 drawn = curand_normal4(&state);
    const float values[] = {drawn.x, drawn.y, drawn.z, drawn.w};
    store_group(out, n, [&](size_t i) { return static_cast<T>(values[i]); });
  } else {
    const double2 drawn = curand_normal2_double(&state);
    store_group(out, n, [&](size_t i) { return static_cast<T>(i == 0 ? drawn.x : drawn.y); });
  }
}
