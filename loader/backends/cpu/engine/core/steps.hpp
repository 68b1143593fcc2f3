#pragma once

#include "backends/cpu/engine/core/code.hpp"

namespace kp::engine {

/// One warp's addresses.
struct WarpAddresses {
  [[nodiscard]] uint64_t operator[](size_t lane) const {
    return origin + static_cast<uint64_t>(scale * indices[lane]);
  }

  uint64_t origin;
  int64_t scale;
  const int32_t* indices;
};

}  // namespace kp::engine

/// The handlers. Each comment gives a step's outputs, inputs and other fields.
namespace kp::engine::steps {

/// out; the inputs of the Elementwise in `data`.
Handler compute(const Elementwise& operation);
Handler move(Width width);                         ///< out; a
Handler add(Width width);                          ///< out; a, b
Handler multiply(Width width);                     ///< out; a, b
Handler widen(bool is_signed);                     ///< out; a
const Step* narrow(Tile& tile, const Step* step);  ///< out; a
/// out; a predicate, the value where it holds, and the one elsewhere.
Step select(Width width);
/// out; a, b, c.
Handler multiply_add(Width width);
/// The same, in 64 bits, with an `a` that it widens.
Handler index(bool is_signed);
/// out; a, b. `number` is 1 to negate.
Handler less(Width width, bool is_signed);
/// `data` is a WarpStep.
const Step* each_warp(Tile& tile, const Step* step);

// clang-format off
enum class Special : uint8_t {
  thread_x, thread_y, thread_z, block_x, block_y, block_z,
  threads_x, threads_y, threads_z, blocks_x, blocks_y, blocks_z,
  lane, warp, core, cores, grid_id, clock, grid_barrier, dynamic_shared, dynamic_shared_size,
  total_shared_size, parameters, frame, stack_top
};
// clang-format on
/// Whether it is one number for all of a launch.
constexpr bool is_fixed(Special which) {
  return (which >= Special::threads_x && which <= Special::blocks_z) ||
         (which >= Special::grid_barrier && which <= Special::parameters);
}
/// out, which is narrow with `access.narrow_address`. `access.size` is the Special.
const Step* special(Tile& tile, const Step* step);
/// out. It reads `access` at the offset `number` of the kernel's parameters.
const Step* parameter(Tile& tile, const Step* step);

/// The elements; the address, to which `number` is added.
Handler load(const Access& access);
/// A load of 4 or 8 bytes, which is the first of one or two that only the computing step after them
/// reads. With `stores`, only the store after that reads the result. Where it can, it does them all
/// at once, with no copy.
Handler load_and_compute(size_t loads, bool stores);
/// None; the address, and the elements.
Handler store(const Access& access);
/// An atomic operation on the lanes of one warp.
struct Atomic {
  struct Given {
    WarpAddresses addresses;  ///< the host's
    const void* b;
    const void* c;
    void* out;
    uint32_t lanes;
    bool is_shared;
  };
  void (*apply)(const Given& given);
};
/// out; the address, b and c. `data` is the Atomic, and `access.is_volatile` says that it polls.
const Step* atomic(Tile& tile, const Step* step);
const Step* fence(Tile& tile, const Step* step);
/// A wide out; the size. `number` is the alignment.
const Step* allocate_local(Tile& tile, const Step* step);
/// None; what Special::stack_top gave.
const Step* restore_stack(Tile& tile, const Step* step);

/// None; a predicate if it is conditional, which `access.is_signed` negates. `data` is the target.
/// A backward one has the length of its loop in `number`.
Handler branch(bool conditional, bool backward);
/// None; the address, unless the CallSite in `data` has the callee.
const Step* call(Tile& tile, const Step* step);
const Step* leave_function(Tile& tile, const Step* step);
const Step* exit(Tile& tile, const Step* step);
/// Says that a loop which passes here is waiting for something.
const Step* sleep(Tile& tile, const Step* step);

enum class Arrival : uint8_t { arrive, wait, vote };
/// None; the barrier's number, its threads or 0 for all, and a vote. `number` is the Arrival.
const Step* barrier(Tile& tile, const Step* step);
/// The votes for, and those against, at the barrier just passed.
const Step* barrier_votes(Tile& tile, const Step* step);

/// What lanes of a warp do together.
struct Meeting {
  struct Given {
    const uint32_t* a;
    const uint32_t* b;
    const uint32_t* c;
    const uint32_t* members;
    uint32_t present;
  };
  [[nodiscard]] Width width_of(size_t input) const {
    return is_ballot && input == 0 ? Width::predicate : Width::narrow;
  }

  /// Sets `out` in the lanes that are present, and returns their predicates. Null if they only
  /// meet.
  uint32_t (*answer)(const Given& given, uint32_t* out);
  /// Of a shuffle whose b and c are uniform: sets each lane's source, and returns the predicates.
  uint32_t (*sources)(uint32_t b, uint32_t c, uint32_t* lanes) = nullptr;
  bool is_ballot = false;  ///< its `a` is then a predicate
  /// Of a shuffle: one that gives all ones where the source lane takes no part.
  const Meeting* strict = nullptr;
};
/// A narrow out and a predicate; a, b, c and the members, all narrow. `data` is the Meeting.
const Step* meet(Tile& tile, const Step* step);

}  // namespace kp::engine::steps
