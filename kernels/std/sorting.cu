// Every NaN sorts last, whatever its sign, and -0.0 as 0.0 does.
#include <algorithm>
#include <numeric>

#include "order.cuh"

#ifdef WITH_CUB
#include <cub/device/device_radix_sort.cuh>
#endif

namespace {

#ifdef WITH_CUB

constexpr unsigned blocks = 1024;
constexpr unsigned threads = 256;

#define FOR_EACH(i, n) for (int64_t i = thread_index(); i < (n); i += blocks * threads)

size_t padded(size_t bytes) { return (bytes + 255) / 256 * 256; }

/// CUB puts the NaNs with a sign bit first. These two move them to the end, and without any they
/// do nothing.
__global__ void rotate_nans(const T* sorted, T* rotated, int64_t n, int64_t* count) {
  int64_t nans = 0;
  for (int64_t end = is_nan(sorted[0]) ? n : 0; nans < end;) {
    const int64_t middle = (nans + end) / 2;
    const bool leads = is_nan(sorted[middle]) && signbit(static_cast<double>(sorted[middle]));
    leads ? nans = middle + 1 : end = middle;
  }
  if (thread_index() == 0) *count = nans;
  if (nans > 0) FOR_EACH(i, n) rotated[i] = sorted[(i + nans) % n];
}
__global__ void copy_back(T* sorted, const T* rotated, int64_t n, const int64_t* count) {
  if (*count > 0) FOR_EACH(i, n) sorted[i] = rotated[i];
}

cudaError_t sort_values(void* scratch, size_t& room, const T* x, T* out, int64_t n,
                        cudaStream_t stream) {
  const cudaError_t status =
      cub::DeviceRadixSort::SortKeys(scratch, room, x, out, n, 0, 8 * sizeof(T), stream);
  room = std::max(room, padded(1) + n * sizeof(T));
  if (!scratch || !is_real || status != cudaSuccess) return status;
  auto* count = static_cast<int64_t*>(scratch);
  auto* rotated = reinterpret_cast<T*>(static_cast<char*>(scratch) + padded(1));
  rotate_nans<<<blocks, threads, 0, stream>>>(out, rotated, n, count);
  copy_back<<<blocks, threads, 0, stream>>>(out, rotated, n, count);
  return cudaGetLastError();
}

__global__ void make_pairs(const T* x, bool descending, Bits* keys, int64_t* places, int64_t n) {
  FOR_EACH(i, n) {
    keys[i] = key_of(x[i], descending);
    places[i] = i;
  }
}

cudaError_t sort_places(void* scratch, size_t& room, const T* x, int64_t* out, bool descending,
                        int64_t n, cudaStream_t stream) {
  const size_t key_bytes = padded(n * sizeof(Bits));
  const size_t own = 2 * key_bytes + padded(n * sizeof(int64_t));
  const auto at = [scratch](size_t offset) -> void* {
    return scratch ? static_cast<char*>(scratch) + offset : nullptr;
  };
  cub::DoubleBuffer<Bits> keys(static_cast<Bits*>(at(0)), static_cast<Bits*>(at(key_bytes)));
  cub::DoubleBuffer<int64_t> places(out, static_cast<int64_t*>(at(2 * key_bytes)));
  if (scratch) make_pairs<<<blocks, threads, 0, stream>>>(x, descending, keys.Current(), out, n);
  size_t rest = scratch ? room - own : 0;
  const cudaError_t status =
      cub::DeviceRadixSort::SortPairs(at(own), rest, keys, places, n, 0, 8 * sizeof(Bits), stream);
  room = own + rest;
  if (!scratch || status != cudaSuccess || places.Current() == out) return status;
  return cudaMemcpyAsync(out, places.Current(), n * sizeof(int64_t), cudaMemcpyDeviceToDevice,
                         stream);
}

#else

cudaError_t sort_values(void* scratch, size_t& /*room*/, const T* x, T* out, int64_t n,
                        cudaStream_t /*stream*/) {
  if (!scratch) return cudaSuccess;
  std::copy_n(x, n, out);
  std::stable_sort(out, out + n, [](T a, T b) { return key_of(a, false) < key_of(b, false); });
  return cudaSuccess;
}

cudaError_t sort_places(void* scratch, size_t& /*room*/, const T* x, int64_t* out, bool descending,
                        int64_t n, cudaStream_t /*stream*/) {
  if (!scratch) return cudaSuccess;
  std::iota(out, out + n, int64_t{0});
  std::stable_sort(out, out + n, [=](int64_t a, int64_t b) {
    return key_of(x[a], descending) < key_of(x[b], descending);
  });
  return cudaSuccess;
}

#endif

}  // namespace

extern "C" size_t sort_room(int64_t n) {
  size_t room = 1;
  sort_values(nullptr, room, nullptr, nullptr, n, nullptr);
  return room;
}
extern "C" cudaError_t sort(const T* x, T* out, int64_t n, void* scratch, size_t room,
                            cudaStream_t stream) {
  return sort_values(scratch, room, x, out, n, stream);
}

extern "C" size_t argsort_room(int64_t n) {
  size_t room = 1;
  sort_places(nullptr, room, nullptr, nullptr, false, n, nullptr);
  return room;
}
extern "C" cudaError_t argsort(const T* x, int64_t* out, bool descending, int64_t n, void* scratch,
                               size_t room, cudaStream_t stream) {
  return sort_places(scratch, room, x, out, descending, n, stream);
}
