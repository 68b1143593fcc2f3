#include "common.cuh"

#ifdef WITH_CUB
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace {

using Limits = std::numeric_limits<T>;
constexpr T highest = is_real ? Limits::infinity() : Limits::max();
constexpr T lowest = is_real ? T{} - Limits::infinity() : Limits::min();

struct Least {
  __host__ __device__ T operator()(T a, T b) const { return a < b || is_nan(a) ? a : b; }
};
struct Greatest {
  __host__ __device__ T operator()(T a, T b) const { return a > b || is_nan(a) ? a : b; }
};
struct Add {
  __host__ __device__ uint64_t operator()(uint64_t a, uint64_t b) const { return a + b; }
};

// As in CUB, each of these only sets `room` if `scratch` is null.
#ifdef WITH_CUB

template <class Out, class Combine, class Start>
cudaError_t reduce(void* scratch, size_t& room, const T* x, Out* out, int64_t n, Combine combine,
                   Start start, cudaStream_t stream) {
  return cub::DeviceReduce::Reduce(scratch, room, x, out, n, combine, start, stream);
}

cudaError_t add_up(void* scratch, size_t& room, const T* x, Total* out, int64_t n,
                   cudaStream_t stream) {
  using Plus = std::conditional_t<is_real, cuda::std::plus<>, Add>;
  return reduce(scratch, room, x, out, n, Plus(), std::conditional_t<is_real, T, uint64_t>{},
                stream);
}

cudaError_t add_along(void* scratch, size_t& room, const T* x, T* out, int64_t n,
                      cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(scratch, room, reinterpret_cast<const Wrapping*>(x),
                                       reinterpret_cast<Wrapping*>(out), n, stream);
}

#else

/// One after another, a float's sum would stop growing at 2^24.
using Running = std::conditional_t<is_real, double, uint64_t>;

template <class Out, class Combine, class Start>
cudaError_t reduce(void* scratch, size_t& /*room*/, const T* x, Out* out, int64_t n,
                   Combine combine, Start result, cudaStream_t /*stream*/) {
  if (!scratch) return cudaSuccess;
  for (int64_t i = 0; i < n; ++i) result = combine(result, x[i]);
  *out = static_cast<Out>(result);
  return cudaSuccess;
}

cudaError_t add_up(void* scratch, size_t& room, const T* x, Total* out, int64_t n,
                   cudaStream_t stream) {
  const auto plus = [](Running a, T b) { return a + static_cast<Running>(b); };
  return reduce(scratch, room, x, out, n, plus, Running{}, stream);
}

cudaError_t add_along(void* scratch, size_t& /*room*/, const T* x, T* out, int64_t n,
                      cudaStream_t /*stream*/) {
  Running total{};
  for (int64_t i = 0; scratch && i < n; ++i)
    out[i] = static_cast<T>(total += static_cast<Running>(x[i]));
  return cudaSuccess;
}

#endif

}  // namespace

extern "C" size_t sum_room(int64_t n) {
  size_t room = 1;
  add_up(nullptr, room, nullptr, nullptr, n, nullptr);
  return room;
}
extern "C" cudaError_t sum(const T* x, Total* out, int64_t n, void* scratch, size_t room,
                           cudaStream_t stream) {
  return add_up(scratch, room, x, out, n, stream);
}

extern "C" size_t extreme_room(int64_t n) {
  size_t room = 1;
  reduce<T>(nullptr, room, nullptr, nullptr, n, Least(), highest, nullptr);
  return room;
}
extern "C" cudaError_t extreme(const T* x, T* out, bool greatest, int64_t n, void* scratch,
                               size_t room, cudaStream_t stream) {
  return greatest ? reduce(scratch, room, x, out, n, Greatest(), lowest, stream)
                  : reduce(scratch, room, x, out, n, Least(), highest, stream);
}

extern "C" size_t scan_room(int64_t n) {
  size_t room = 1;
  add_along(nullptr, room, nullptr, nullptr, n, nullptr);
  return room;
}
extern "C" cudaError_t scan(const T* x, T* out, int64_t n, void* scratch, size_t room,
                            cudaStream_t stream) {
  return add_along(scratch, room, x, out, n, stream);
}
