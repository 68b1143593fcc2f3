// The order of sorting. Every NaN is greatest, whatever its sign, and -0.0 equals 0.0.
#pragma once

#include <cstring>

#include "common.cuh"

/// An unsigned number in the same order, or in the opposite one.
__host__ __device__ inline Bits key_of(T value, bool descending) {
  constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  const T plain = value == T{} ? T{} : value;
  Bits key = 0;
  memcpy(&key, &plain, sizeof key);
  if (std::is_signed_v<T>) key = is_real && (key & sign) != 0 ? ~key : key ^ sign;
  if (is_nan(value)) key = ~Bits{0};
  return descending ? ~key : key;
}
