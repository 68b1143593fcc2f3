// Every thread applies the atomic with its own operand: in shared memory first, or straight to
// *cell.
#define ATOMIC_KERNELS(name, T, call)                            \
  __global__ void name##_global(T* cell, const T* in, T* olds) { \
    const int i = blockIdx.x * blockDim.x + threadIdx.x;         \
    const T x = in[i];                                           \
    T* const at = cell;                                          \
    olds[i] = call;                                              \
  }                                                              \
  __global__ void name##_shared(T* cell, const T* in, T* olds) { \
    __shared__ T own;                                            \
    if (threadIdx.x == 0) own = *cell;                           \
    __syncthreads();                                             \
    const T x = in[threadIdx.x];                                 \
    T* const at = &own;                                          \
    olds[threadIdx.x] = call;                                    \
    __syncthreads();                                             \
    if (threadIdx.x == 0) *cell = own;                           \
  }
#define ORDERED(dtype, T)                          \
  ATOMIC_KERNELS(min_##dtype, T, atomicMin(at, x)) \
  ATOMIC_KERNELS(max_##dtype, T, atomicMax(at, x)) \
  ATOMIC_KERNELS(and_##dtype, T, atomicAnd(at, x)) \
  ATOMIC_KERNELS(or_##dtype, T, atomicOr(at, x))   \
  ATOMIC_KERNELS(xor_##dtype, T, atomicXor(at, x))
#define INTEGER(dtype, T)                            \
  ORDERED(dtype, T)                                  \
  ATOMIC_KERNELS(add_##dtype, T, atomicAdd(at, x))   \
  ATOMIC_KERNELS(exch_##dtype, T, atomicExch(at, x)) \
  ATOMIC_KERNELS(cas_##dtype, T, add_by_cas(at, x))

template <class T>
__device__ T add_by_cas(T* at, T x) {
  T seen = 0;
  for (T old; (old = atomicCAS(at, seen, static_cast<T>(seen + x))) != seen;) seen = old;
  return seen;
}

// clang-format off
INTEGER(int32, int)
INTEGER(uint32, unsigned)
INTEGER(uint64, unsigned long long)
ORDERED(int64, long long)
ATOMIC_KERNELS(cas_uint16, unsigned short, add_by_cas(at, x))
ATOMIC_KERNELS(sub_int32, int, atomicSub(at, x))
ATOMIC_KERNELS(sub_uint32, unsigned, atomicSub_system(at, x))
ATOMIC_KERNELS(inc_uint32, unsigned, atomicInc(at, 99))
ATOMIC_KERNELS(dec_uint32, unsigned, atomicDec(at, 99))
ATOMIC_KERNELS(add_float32, float, atomicAdd(at, x))
ATOMIC_KERNELS(add_float64, double, atomicAdd(at, x))
ATOMIC_KERNELS(exch_float32, float, atomicExch(at, x))
