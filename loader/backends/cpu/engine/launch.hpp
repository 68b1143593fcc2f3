#pragma once

#include <atomic>
#include <optional>

#include "backends/cpu/engine/program.hpp"
#include "checking/request.hpp"

namespace kp {
class WorkerPool;
}

namespace kp::engine {

using Size3 = std::array<uint32_t, 3>;

/// The most blocks that are in progress at once, which bounds a cooperative launch.
constexpr uint32_t max_resident_blocks = 512;

/// One launch, whose sizes are within the device's limits and are not zero.
struct Launch {
  const Kernel* kernel = nullptr;  ///< with no obstacle
  Size3 grid{1, 1, 1};
  Size3 block{1, 1, 1};
  uint32_t shared = 0;  ///< bytes of dynamic shared memory
  bool cooperative = false;
  std::span<const std::byte> parameters;  ///< laid out as Kernel::parameters says
  /// Whether it was given a bare address, and so may reach whatever the process has mapped.
  bool reaches_host_memory = false;
  /// Ends it soon, once another thread has set this.
  const std::atomic<bool>* stop = nullptr;
  checking::Checking* checking = nullptr;
  bool is_child = false;  ///< whether a kernel launched it
};

/// Why a launch ended early.
struct Fault {
  enum class Kind : uint8_t {
    illegal_address,
    misaligned_address,
    assertion,
    trap,  ///< or anything else that a GPU would refuse to do
    deadlock,
    stack_overflow,
    out_of_memory,
    interrupted
  };

  Kind kind;
  /// Such as "block (1, 0, 0), thread (3, 0, 0), at a.cu:12: it reads 4 bytes at ...".
  std::string text;
};

/// Runs it, and the kernels that it launches, on the calling thread and those of the pool, which
/// the caller has to itself. What they print has been flushed when it returns.
std::optional<Fault> run(const Launch& launch, WorkerPool& pool);

}  // namespace kp::engine
