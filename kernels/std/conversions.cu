// The dtypes are arguments here, so one build serves every pair. A kernel widens each element to an
// int64_t, a uint64_t or a double, which is exact, and narrows that.
#include <kernport/kernport.h>

#include <cstddef>
#include <type_traits>

#include "narrow_floats.cuh"

namespace {

// As in loader/standard/conversion.cpp.
constexpr unsigned block_size = 256;
constexpr unsigned batch = 4;

/// Any byte but 0 is true, where C++ would leave that open.
struct Bool {
  uint8_t byte;
};

template <class Part>
struct alignas(2 * sizeof(Part)) Complex {
  Part real;
  Part imaginary;
};

template <class From>
__device__ auto widen(From value) {
  if constexpr (std::is_same_v<From, Bool>) {
    return uint64_t{value.byte != 0};
  } else if constexpr (std::is_class_v<From>) {
    return double{value.widened()};
  } else {
    return value;
  }
}

/// Rounds toward zero, and sets the last bit if that lost anything. Rounding the result to a
/// narrower float then gives what rounding `value` once would.
template <class Wide>
__device__ float round_to_odd(Wide value) {
  float cut = 0;
  if constexpr (std::is_same_v<Wide, double>) cut = __double2float_rz(value);
  if constexpr (std::is_same_v<Wide, int64_t>) cut = __ll2float_rz(value);
  if constexpr (std::is_same_v<Wide, uint64_t>) cut = __ull2float_rz(value);
  return __uint_as_float(__float_as_uint(cut) | (static_cast<Wide>(cut) != value ? 1U : 0U));
}

/// Rounds toward zero, and stops at the ends of the range. NaN is 0.
template <class Integer>
__device__ Integer saturate(double value) {
  constexpr bool is_signed = std::is_signed_v<Integer>;
  constexpr auto highest =
      static_cast<Integer>(UINT64_MAX >> (64 - 8 * sizeof(Integer) + is_signed));
  constexpr auto lowest = static_cast<Integer>(~highest);
  if (value >= static_cast<double>(highest)) return highest;
  if (value <= static_cast<double>(lowest)) return lowest;
  return value == value ? static_cast<Integer>(value) : Integer{};
}

template <class To, class Wide>
__device__ To narrow(Wide value) {
  if constexpr (std::is_same_v<To, Bool>) {
    return {value != 0};
  } else if constexpr (std::is_same_v<To, Complex<float>> || std::is_same_v<To, Complex<double>>) {
    return {static_cast<decltype(To::real)>(value), 0};
  } else if constexpr (std::is_class_v<To>) {
    return To::nearest(round_to_odd(value));
  } else if constexpr (std::is_integral_v<To> && std::is_same_v<Wide, double>) {
    return saturate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

/// A thread's elements, which are a block's width apart.
template <class Wide>
struct Batch {
  template <class From>
  __device__ void load(const void* x) {
    const From* own = static_cast<const From*>(x) + first;
    From loaded[batch];
    for (unsigned i = 0; i < batch; ++i) loaded[i] = i < count ? own[i * block_size] : From{};
    for (unsigned i = 0; i < batch; ++i) values[i] = widen(loaded[i]);
  }

  template <class To>
  __device__ void store_as(void* out) const {
    To* own = static_cast<To*>(out) + first;
    for (unsigned i = 0; i < batch; ++i) {
      if (i < count) own[i * block_size] = narrow<To>(values[i]);
    }
  }

  __device__ void store(void* out, kp_dtype dtype) const {
    switch (dtype) {
      case KP_BOOL: return store_as<Bool>(out);
      case KP_INT8: return store_as<int8_t>(out);
      case KP_INT16: return store_as<int16_t>(out);
      case KP_INT32: return store_as<int32_t>(out);
      case KP_INT64: return store_as<int64_t>(out);
      case KP_UINT8: return store_as<uint8_t>(out);
      case KP_UINT16: return store_as<uint16_t>(out);
      case KP_UINT32: return store_as<uint32_t>(out);
      case KP_UINT64: return store_as<uint64_t>(out);
      case KP_FLOAT32: return store_as<float>(out);
      case KP_FLOAT64: return store_as<double>(out);
      case KP_FLOAT16: return store_as<Float16>(out);
      case KP_BFLOAT16: return store_as<BFloat16>(out);
      case KP_FLOAT8_E4M3FN: return store_as<Float8E4M3>(out);
      case KP_FLOAT8_E5M2: return store_as<Float8E5M2>(out);
      case KP_COMPLEX64: return store_as<Complex<float>>(out);
      case KP_COMPLEX128: return store_as<Complex<double>>(out);
    }
  }

  __device__ explicit Batch(size_t n)
      : first(size_t{blockIdx.x} * block_size * batch + threadIdx.x) {
    const size_t left = first < n ? (n - first + block_size - 1) / block_size : 0;
    count = static_cast<unsigned>(min(left, size_t{batch}));
  }

  size_t first;
  unsigned count;
  Wide values[batch]{};
};

}  // namespace

__global__ void from_signed(const void* x, kp_dtype from, void* out, kp_dtype to, size_t n) {
  Batch<int64_t> own(n);
  if (from == KP_INT8) own.load<int8_t>(x);
  if (from == KP_INT16) own.load<int16_t>(x);
  if (from == KP_INT32) own.load<int32_t>(x);
  if (from == KP_INT64) own.load<int64_t>(x);
  own.store(out, to);
}

__global__ void from_unsigned(const void* x, kp_dtype from, void* out, kp_dtype to, size_t n) {
  Batch<uint64_t> own(n);
  if (from == KP_BOOL) own.load<Bool>(x);
  if (from == KP_UINT8) own.load<uint8_t>(x);
  if (from == KP_UINT16) own.load<uint16_t>(x);
  if (from == KP_UINT32) own.load<uint32_t>(x);
  if (from == KP_UINT64) own.load<uint64_t>(x);
  own.store(out, to);
}

__global__ void from_real(const void* x, kp_dtype from, void* out, kp_dtype to, size_t n) {
  Batch<double> own(n);
  if (from == KP_FLOAT32) own.load<float>(x);
  if (from == KP_FLOAT64) own.load<double>(x);
  if (from == KP_FLOAT16) own.load<Float16>(x);
  if (from == KP_BFLOAT16) own.load<BFloat16>(x);
  if (from == KP_FLOAT8_E4M3FN) own.load<Float8E4M3>(x);
  if (from == KP_FLOAT8_E5M2) own.load<Float8E5M2>(x);
  own.store(out, to);
}
