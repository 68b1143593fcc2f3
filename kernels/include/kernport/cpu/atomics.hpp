// Every atomic, on global and shared memory alike. One that spins lets the other threads run.
#pragma once

#include <string.h>

#include <kernport/cpu/threads.hpp>

namespace kernport_cpu {

/// Replaces *address by next(old), and returns old.
template <class T, class Next>
inline T update(T* address, Next next) {
  T old;
  __atomic_load(address, &old, __ATOMIC_SEQ_CST);
  while (true) {
    T wanted = next(old);
    const bool unchanged = memcmp(&wanted, &old, sizeof old) == 0;
    if (unchanged || __atomic_compare_exchange(address, &old, &wanted, true, __ATOMIC_SEQ_CST,
                                               __ATOMIC_SEQ_CST)) {
      poll(unchanged);
      return old;
    }
  }
}

template <class T>
inline T add(T* address, T value) {
  if constexpr (std::is_integral_v<T>) {
    const T old = __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
    poll(value == 0);
    return old;
  } else {
    return update(address, [value](T old) -> T { return old + value; });
  }
}

}  // namespace kernport_cpu

// The CPU has one scope, so the _block and _system forms are the same.
#define KERNPORT_SCOPES(T, name, parameters, result)  \
  inline T name parameters { return result; }         \
  inline T name##_block parameters { return result; } \
  inline T name##_system parameters { return result; }
#define KERNPORT_ATOMIC(name, T, next)             \
  KERNPORT_SCOPES(T, name, (T * address, T value), \
                  kernport_cpu::update(address, [=](T old) -> T { return next; }))
#define KERNPORT_ATOMIC_ADD(T) \
  KERNPORT_SCOPES(T, atomicAdd, (T * address, T value), kernport_cpu::add(address, value))
#define KERNPORT_ATOMIC_CAS(T)                         \
  KERNPORT_SCOPES(                                     \
      T, atomicCAS, (T * address, T compare, T value), \
      kernport_cpu::update(address, [=](T old) { return old == compare ? value : old; }))
#define KERNPORT_ORDERED_ATOMICS(T)                        \
  KERNPORT_ATOMIC(atomicMin, T, value < old ? value : old) \
  KERNPORT_ATOMIC(atomicMax, T, value > old ? value : old) \
  KERNPORT_ATOMIC(atomicAnd, T, old& value)                \
  KERNPORT_ATOMIC(atomicOr, T, old | value)                \
  KERNPORT_ATOMIC(atomicXor, T, old ^ value)
#define KERNPORT_INTEGER_ATOMICS(T) \
  KERNPORT_ORDERED_ATOMICS(T)       \
  KERNPORT_ATOMIC_ADD(T) KERNPORT_ATOMIC_CAS(T) KERNPORT_ATOMIC(atomicExch, T, value)

// clang-format off
KERNPORT_INTEGER_ATOMICS(int)
KERNPORT_INTEGER_ATOMICS(unsigned)
KERNPORT_INTEGER_ATOMICS(unsigned long long)
KERNPORT_ORDERED_ATOMICS(long long)
KERNPORT_ATOMIC_CAS(unsigned short)
KERNPORT_ATOMIC_ADD(float)
KERNPORT_ATOMIC_ADD(double)
KERNPORT_ATOMIC(atomicExch, float, value)
KERNPORT_ATOMIC(atomicSub, int, 0U + old - value)
KERNPORT_ATOMIC(atomicSub, unsigned, old - value)
KERNPORT_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
KERNPORT_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
// clang-format on
