// What the standard kernels share. Each file that includes this is built with ELEMENT defined as
// one type.
//
// A host function `f` that needs scratch memory has an `f_room`, which gives the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

// CUB takes long to compile, and only the GPU's build needs it.
#if !defined(KERNPORT_CPU) && !defined(KERNPORT_SIGNATURES_ONLY)
#define WITH_CUB
#endif

using T = ELEMENT;
constexpr bool is_real = std::is_floating_point_v<T>;
using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
/// Integers wrap in this, where their own overflow would be undefined.
using Wrapping = std::conditional_t<is_real, T, Bits>;
/// What a sum is given as.
using Total =
    std::conditional_t<is_real, T, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

/// The elements that a thread takes, which are 16 bytes.
constexpr size_t group_size = 16 / sizeof(T);

__device__ inline size_t thread_index() {
  return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__host__ __device__ inline bool is_nan(T value) { return value != value; }
