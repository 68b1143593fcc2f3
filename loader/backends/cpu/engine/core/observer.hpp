#pragma once

#include "backends/cpu/engine/core/lane_mask.hpp"
#include "ptx/type.hpp"

namespace kp::engine {

struct Frame;
struct Step;
struct ThreadFault;

/// Is told what a tile does between its steps and inside them. Only a checked launch has one.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The tile has taken on new blocks.
  virtual void started() = 0;
  /// The tile will take on no more.
  virtual void finished() = 0;
  /// Comes before the call's arguments are copied.
  virtual void entered(const Frame& callee, const LaneMask& lanes) = 0;
  virtual void copied_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes) = 0;

  /// A warp has come to a barrier that counts its threads. Barriers are numbered through the tile.
  virtual void arrived(uint32_t warp, uint32_t barrier) = 0;
  /// A barrier lets these warps go on.
  virtual void passed(uint32_t block, uint32_t barrier, uint32_t warps) = 0;
  /// Every thread of the tile has passed `__syncthreads` at once.
  virtual void all_passed() = 0;
  /// The lanes are those of the mask, and may have ended.
  virtual void warp_synced(uint32_t warp, uint32_t lanes) = 0;

  /// A WarpFunction is about to use these bytes.
  virtual void accessed(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                        uint32_t alignment, bool writes) = 0;
  /// The lane's arrival has completed a phase of the mbarrier that it has just accessed.
  virtual void completed_phase(uint32_t lane) = 0;
  virtual void allocated(uint64_t address, uint64_t size) = 0;
  /// Says whether it reports the fault in its own way.
  virtual bool explains(const ThreadFault& fault, const Step* step) = 0;
};

}  // namespace kp::engine
