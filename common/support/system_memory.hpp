#pragma once

#include <sys/sysinfo.h>

#include <cstddef>
#include <cstdint>

namespace kp {

struct SystemMemory {
  uint64_t total;
  uint64_t free;
};

inline SystemMemory system_memory() {
  struct sysinfo info{};
  sysinfo(&info);
  return {(uint64_t{info.totalram} + info.totalswap) * info.mem_unit,
          (uint64_t{info.freeram} + info.bufferram + info.freeswap) * info.mem_unit};
}

/// Linux may grant what it does not have, and end the process when that is touched.
inline bool fits_in_memory(size_t size) {
  static const uint64_t total = system_memory().total;
  return size <= total;
}

}  // namespace kp
