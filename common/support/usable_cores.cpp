#include "support/usable_cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

namespace kp {
namespace {

size_t cores_in_mask() {
  std::array<cpu_set_t, 8> mask{};  // for 8,192 cores
  if (sched_getaffinity(getpid(), sizeof mask, mask.data()) != 0)
    return std::max(1U, std::thread::hardware_concurrency());
  return static_cast<size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
}

/// The process's group in version 2 of control groups, as a path from their root.
std::filesystem::path own_control_group() {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) return line.substr(4);
  }
  return {};
}

}  // namespace

size_t count_usable_cores() {
  size_t count = cores_in_mask();
  for (std::filesystem::path group = own_control_group();; group = group.parent_path()) {
    size_t quota = 0;  // "max" if there is none
    size_t period = 0;
    std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) count = std::min(count, (quota + period - 1) / period);
    if (!group.has_relative_path()) return count;
  }
}

}  // namespace kp
