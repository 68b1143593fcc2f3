#pragma once

#include <sys/sysinfo.h>

#include <cstdint>
#include <string>

#include "device/cpu/worker_pool.hpp"
#include "support/text.hpp"

/// What the CPU device says of itself, to Kernport's users and to CUDA's host code alike.
namespace kp {

/// Of each allocation, as on a GPU.
constexpr size_t cuda_alignment = 512;

inline std::string cpu_name() { return "CPU, " + counted(WorkerPool::cores(), "core"); }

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
