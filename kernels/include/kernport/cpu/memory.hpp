// Loads and stores with cache hints, which the CPU has no use for.
#pragma once

#include <kernport/cpu/threads.hpp>

// The forms that bypass a cache are used to watch memory that another thread writes.
#define KERNPORT_LOAD(name, watching)          \
  template <class T>                           \
  inline T name(const T* address) {            \
    if (watching) {                            \
      kernport_cpu::poll(true);                \
      __atomic_signal_fence(__ATOMIC_SEQ_CST); \
    }                                          \
    return *address;                           \
  }
#define KERNPORT_STORE(name)                                      \
  template <class T>                                              \
  inline void name(T* address, std::enable_if_t<true, T> value) { \
    *address = value;                                             \
  }

KERNPORT_LOAD(__ldg, false)
KERNPORT_LOAD(__ldca, false)
KERNPORT_LOAD(__ldcs, false)
KERNPORT_LOAD(__ldlu, false)
KERNPORT_LOAD(__ldcg, true)
KERNPORT_LOAD(__ldcv, true)
KERNPORT_STORE(__stwb)
KERNPORT_STORE(__stcg)
KERNPORT_STORE(__stcs)
KERNPORT_STORE(__stwt)
