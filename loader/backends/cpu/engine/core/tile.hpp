#pragma once

#include <stdexcept>

#include "backends/cpu/engine/core/barriers.hpp"
#include "backends/cpu/engine/core/last_steps.hpp"
#include "backends/cpu/engine/core/meetings.hpp"
#include "backends/cpu/engine/core/memo.hpp"
#include "backends/cpu/engine/core/memory.hpp"
#include "backends/cpu/engine/core/observer.hpp"
#include "backends/cpu/engine/core/read_ahead.hpp"
#include "backends/cpu/engine/core/registers.hpp"
#include "backends/cpu/engine/core/steps.hpp"

namespace kp::engine {

class Grid;

/// Thrown by a step, to end the launch.
struct ThreadFault : std::runtime_error {
  ThreadFault(uint32_t its_lane, Fault::Kind its_kind, const std::string& text)
      : runtime_error(text), lane(its_lane), kind(its_kind) {}

  uint32_t lane;
  Fault::Kind kind;
};

/// One call of a function, which threads that come to the same call share.
struct Frame {
  /// Threads that go on at a step; or, with a callee, that are inside the call at that step.
  struct Waiting {
    const Step* step;
    LaneMask lanes;
    Frame* callee;
  };

  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Step* call = nullptr;
  std::vector<Register> slots;
  std::vector<Waiting> waiting;  ///< by falling step
  std::vector<uint64_t> needed;
  uint32_t local_base = 0;
  uint32_t local_top = 0;
  uint32_t register_bytes = 0;  ///< with those of its callers
};

/// One block, or several small ones, whose threads take each step together.
///
/// Where threads part, those at the earliest step go first, and the others wait for them there.
class Tile : public Registers {
 public:
  enum class State : uint8_t { finished, spinning, stopped };

  /// What a handler returns if no thread is left active.
  static const Step* nowhere() {
    return reinterpret_cast<const Step*>(~uintptr_t{0});  // NOLINT(performance-no-int-to-ptr)
  }

  /// Comes once for a launch. `core` is the worker's number.
  void prepare(Grid& launched, uint32_t core);
  /// Takes on so many blocks, by their linear indices.
  void start(uint64_t first, uint32_t count);
  /// Runs until it has finished, or all its threads that can move are spinning. A fault goes to the
  /// grid.
  State run();
  /// Gives back what memory a large launch has left it.
  void trim();
  /// The text of a fault of its earliest waiting thread.
  std::string describe_first(const std::string& text);

  /// Has threads of this frame wait at a step.
  void park(const Step* step, const LaneMask& lanes);
  /// Has some of the active threads wait at a step, and says whether any is left.
  bool split(const Step* step, const LaneMask& lanes);
  /// Makes threads that wait at this step active too.
  void gather(const Step* step, const LaneMask& among);
  /// Has the active threads wait inside a function, which they enter by this step.
  void enter(const Step* step, const Routine& callee, const LaneMask& lanes);
  void leave();
  void end_active();

  /// Tells what a step has read of memory that others may change.
  void note_poll(uint64_t seen) {
    polled_ = (polled_ + seen + 1) * 0x9E3779B97F4A7C15;
    read_ahead.forget();
  }
  /// Comes before a jump backwards, and returns where the active threads go on.
  [[gnu::always_inline]] const Step* loop_to(const Step* target, int64_t length) {
    fuel_ -= length;
    return fuel_ > 0 && polled_ == 0 ? target : pause_at(target);
  }

  /// A new owner of the value.
  Register special(steps::Special which);
  [[nodiscard]] Size3 block_index(uint32_t warp) const;
  [[nodiscard]] Size3 thread_index(uint32_t lane) const;
  [[nodiscard]] uint64_t first_block() const { return first_block_; }
  [[nodiscard]] uint32_t block_of(uint32_t warp) const { return warp / block_warps; }
  [[nodiscard]] uint32_t warps_of(uint32_t block) const {
    return (all_bits >> (max_warps - block_warps)) << (block * block_warps);
  }

  Frame* frame = nullptr;
  Grid* grid = nullptr;
  uint32_t block_warps = 0;
  uint32_t blocks = 0;
  LaneMask live;     ///< those that have not ended
  LaneMask blocked;  ///< at a barrier or a meeting, or resting
  Memory memory;
  Barriers barriers;
  Meetings meetings;
  Memo memo;
  ReadAhead read_ahead;
  LastSteps last_steps;
  std::unique_ptr<Observer> observer;

 private:
  const Step* choose();
  const Step* activate_all();
  const Step* activate(size_t index);
  const Step* pause_at(const Step* target);
  bool is_spinning();
  Frame* new_frame(const Routine& routine);
  void drop_from_callers(Frame* from, bool from_all);
  const Frame::Waiting& earliest();
  [[noreturn]] void refuse_deadlock(const Step*& at);
  [[nodiscard]] std::string describe(const ThreadFault& fault, const Step* step) const;
  template <class Fill>
  Register by_lane(Fill fill);
  Register lasting(steps::Special which);

  uintptr_t limit_ = 0;  ///< the active threads run on while their step is before this
  bool is_new_ = false;  ///< whether it has yet to take a step
  int64_t fuel_ = 0;
  uint32_t refuellings_ = 0;
  uint64_t polled_ = 0;
  std::array<uint64_t, 4> earlier_polls_{};
  uint32_t polls_ = 0;
  LaneMask resting_;

  uint32_t core_ = 0;
  uint64_t first_block_ = 0;
  Size3 first_index_{};
  std::array<std::optional<Register>, static_cast<size_t>(steps::Special::warp) + 1> lasting_;
  Frame* root_ = nullptr;
  std::deque<Frame> frames_;
  std::map<const Routine*, std::vector<Frame*>> spare_frames_;
};

}  // namespace kp::engine
