#pragma once

#include <deque>
#include <map>

#include "backends/cpu/engine/warp.hpp"

/// A kernel in the form that the interpreter runs.
namespace kp::engine {

struct Instruments;
struct Step;
/// Does a step for the tile's active threads, and returns their next one.
using Handler = const Step* (*)(Tile& tile, const Step* step);

/// How a step reads or writes memory.
struct Access {
  [[nodiscard]] uint32_t bytes() const { return uint32_t{size} * count; }
  /// Of an element's register.
  [[nodiscard]] Width width() const { return size == 8 ? Width::wide : Width::narrow; }

  ptx::Space space = ptx::Space::generic;
  uint8_t size = 0;  ///< of an element
  uint8_t count = 1;
  bool is_signed = false;
  bool narrow_address = false;
  bool is_volatile = false;  ///< other blocks may use the same bytes meanwhile
};

struct Step {
  template <class T>
  [[nodiscard]] const T& details() const {
    return *static_cast<const T*>(data);
  }

  Handler run = nullptr;
  std::array<uint32_t, 6> slots{};  ///< of its outputs, and then of its inputs
  const void* data = nullptr;       ///< what its handler needs; a branch's target
  int64_t number = 0;
  Access access;
  uint32_t needed = 0;  ///< where threads can wait: the start of its bits in Routine::needed
  uint32_t place = 0;   ///< an index of Code::places
};

/// A step that calls a WarpFunction, and has more operands than a Step holds.
struct WarpStep {
  WarpFunction function;
  std::vector<uint32_t> slots;
  std::vector<Width> widths;
  size_t outputs = 0;
  bool polls = false;
};

/// A parameter or a result of a device function, in a frame's local memory.
struct FramePart {
  uint32_t offset;
  uint32_t size;
};

/// A kernel's own code, or that of a function which it may call.
struct Routine {
  std::string name;
  std::string obstacle;  ///< why it is GPU-only; else empty
  std::vector<Step> steps;
  /// Of a kernel: those whose values are the same in every tile.
  std::vector<Step> prologue;
  std::vector<uint64_t> initial;  ///< of each slot; constants have slots too
  /// For each step at which threads can wait, a bit for every slot that they will still read.
  std::vector<uint64_t> needed;
  size_t slot_words = 0;        ///< of each such step
  uint32_t register_bytes = 0;  ///< for each thread
  uint32_t local_bytes = 0;
  uint32_t local_alignment = 16;
  std::vector<FramePart> parameters;
  std::vector<FramePart> results;
};

struct CallSite {
  const Routine* callee = nullptr;  ///< null if the step's input has its address
  std::vector<FramePart> arguments;
  std::vector<FramePart> results;
  uint32_t rank = 0;  ///< in checked code, as Site::rank
};

/// A line of the source, or with no file, of the PTX.
struct Place {
  bool operator==(const Place&) const = default;
  [[nodiscard]] std::string text() const;

  std::string_view file;
  uint32_t line = 0;
  std::string_view outer_file;  ///< of the outermost call that it was inlined into
  uint32_t outer_line = 0;
  /// In checked code, the place of the call that it was inlined into.
  std::optional<uint32_t> caller;
};

/// Shared addresses below this are the system's, as on a GPU.
constexpr uint32_t reserved_shared = 1024;
/// Where a block's shared memory and a thread's local memory appear among generic addresses. No
/// process can map these.
constexpr uint64_t shared_window = 0x7100'0000'0000'0000;
constexpr uint64_t local_window = 0x7200'0000'0000'0000;
constexpr uint64_t function_window = 0x7300'0000'0000'0000;
constexpr uint64_t window_size = uint64_t{1} << 32U;

/// What makes an address of that space a generic one.
constexpr uint64_t window_of(ptx::Space space) {
  if (space == ptx::Space::shared) return shared_window;
  return space == ptx::Space::local ? local_window : 0;
}

/// Rounds up to a power of two's multiple.
constexpr uint32_t aligned(uint32_t offset, uint32_t alignment) {
  return (offset + alignment - 1) & -alignment;
}

struct Code {
  std::deque<Routine> routines;                   ///< the kernel's first
  std::map<uint64_t, const Routine*> by_address;  ///< those that a pointer may reach
  std::deque<CallSite> calls;
  std::deque<WarpStep> warp_steps;
  std::vector<Place> places;
  uint32_t dynamic_shared = reserved_shared;  ///< its address
  bool uses_reserved_shared = false;
  bool uses_grid_barrier = false;
  bool polls = false;                        ///< whether it may wait for another block
  std::shared_ptr<Instruments> instruments;  ///< of checked code
};

}  // namespace kp::engine
