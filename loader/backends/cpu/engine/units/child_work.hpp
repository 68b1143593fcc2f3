#pragma once

#include <map>

#include "backends/cpu/engine/units/call.hpp"
#include "support/spin_lock.hpp"

namespace kp::engine::units {

/// A launch that a kernel is preparing.
struct ChildLaunch {
  const Kernel* kernel = nullptr;
  Size3 grid{};
  Size3 block{};
  uint32_t shared = 0;
};

/// What the threads of one grid have asked of CUDA's runtime.
///
/// Their work is done once the grid has ended, in the order of their calls, which any streams and
/// events allow. Each piece is followed by all that it starts, and tail launches come last.
class ChildWork {
 public:
  using Work = std::function<std::optional<Fault>(WorkerPool&)>;

  struct Buffer {
    ChildLaunch launch;
    uint64_t size = 0;
  };

  /// It lasts as long as the warp's launch.
  static ChildWork& of(const Warp& warp);

  explicit ChildWork(const Launch* parent) : parent_(parent) {}
  ~ChildWork();

  /// False if too much is waiting already.
  bool add(Work work, bool is_tail);

  /// Memory for a child's arguments; 0 if there is none left.
  uint64_t open_buffer(const Buffer& buffer, uint64_t alignment);
  /// Frees it, and gives its bytes. Nothing if no open buffer has that address.
  std::optional<std::pair<ChildLaunch, std::vector<std::byte>>> close_buffer(uint64_t address);

  /// Gives the calling thread's last error, and replaces it with `next` if there is one.
  uint32_t last_error(const Call& call, std::optional<uint32_t> next);

 private:
  std::optional<Fault> run_all(WorkerPool& pool);

  const Launch* parent_;
  SpinLock lock_;
  std::vector<Work> work_;
  std::vector<Work> tails_;
  std::map<uint64_t, Buffer> buffers_;
  std::map<std::pair<Size3, Size3>, uint32_t> errors_;  ///< by block and thread
};

}  // namespace kp::engine::units
