#pragma once

#include <functional>

#include "backends/cpu/engine/elementwise.hpp"
#include "backends/cpu/engine/launch.hpp"

namespace kp::engine {

class Tile;

/// What an instruction that is not elementwise sees: the threads of one warp that have come to it.
class Warp {
 public:
  using Lanes = std::array<uint64_t, warp_size>;

  Warp(Tile& tile, uint32_t index, uint32_t lanes, std::span<const Lanes> inputs,
       std::span<Lanes> outputs)
      : active(lanes), in(inputs), out(outputs), tile_(tile), index_(index) {}

  template <class Visit>
  void each_lane(Visit visit) const {
    for (uint32_t left = active; left != 0; left &= left - 1)
      visit(static_cast<uint32_t>(std::countr_zero(left)));
  }

  /// Each copies with the checks of `ld` and `st`, and ends the launch if one fails.
  void read(uint32_t lane, ptx::Space space, uint64_t address, void* to, uint32_t size,
            uint32_t alignment) const;
  void write(uint32_t lane, ptx::Space space, uint64_t address, const void* from, uint32_t size,
             uint32_t alignment) const;
  /// Where checked bytes of shared or global memory are. Local memory is a fault.
  [[nodiscard]] std::byte* locate(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                                  uint32_t alignment, bool writes) const;

  /// Tells a checker that these bytes have a new owner.
  void note_allocation(uint64_t address, uint64_t size) const;
  /// Of the mbarrier that the lane has just located.
  void note_completed_phase(uint32_t lane) const;

  /// Ends the launch. `text` follows the block, the thread and the line, as "it calls __trap()".
  [[noreturn]] void fault(uint32_t lane, Fault::Kind kind, const std::string& text) const;

  [[nodiscard]] const Launch& launch() const;
  [[nodiscard]] Size3 block_index() const;
  [[nodiscard]] Size3 thread_index(uint32_t lane) const;
  /// Has `work` done once the whole grid has ended with no fault, in the order of these calls.
  void after_grid(std::function<std::optional<Fault>(WorkerPool&)> work) const;

  const uint32_t active;  ///< a bit for each lane
  /// By operand, then by lane. An idle lane's input is any number, and its output is dropped.
  const std::span<const Lanes> in;
  const std::span<Lanes> out;

 private:
  Tile& tile_;
  uint32_t index_;
};

/// Several system threads may be in one at once, each for other blocks.
using WarpFunction = std::function<void(Warp&)>;

}  // namespace kp::engine
