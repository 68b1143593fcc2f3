#pragma once

#include <boost/container/small_vector.hpp>

#include "backends/cpu/engine/builder.hpp"
#include "backends/cpu/engine/core/code.hpp"
#include "backends/cpu/engine/lowering/budget.hpp"

namespace kp::engine {

/// A routine whose steps have values for operands, and are in no final order yet.
struct Draft {
  static constexpr uint32_t none = ~0U;

  struct ValueInfo {
    Width width;
    std::optional<uint64_t> constant;
    bool is_fixed = false;     ///< whether the prologue gives it
    bool is_uniform = false;   ///< whether that is one number for all the threads
    bool is_register = false;  ///< else it lasts for one instruction
    uint8_t bytes = 8;         ///< of a register's declared type
  };

  struct Operation {
    Step step;
    boost::container::small_vector<uint32_t, 6> values;  ///< its outputs, and then its inputs
    uint32_t outputs = 0;
    bool is_pure = false;  ///< whether it may be left out if nothing reads its outputs
    bool is_elementwise = false;
    bool is_plain_load = false;  ///< whether it is not volatile
    bool is_plain_store = false;
    bool feeds_store = false;  ///< whether only the next step reads it, which is a plain store
    bool polls = false;        ///< whether a loop around it may be waiting for another block
    bool parks = false;        ///< whether threads can wait at it, or at the next step
    WarpStep* warp = nullptr;
    std::vector<uint32_t>* slots = nullptr;  ///< gets them all, where a Step may hold too few
    const ptx::Instruction* instruction = nullptr;
    uint32_t variable = none;  ///< whose address it gives: an index of Instruments::variables
  };

  /// Its threads go on at `taken` where `condition` holds, and else at `next`. With no `next`, its
  /// last operation has ended them.
  struct Block {
    std::vector<Operation> operations;
    uint32_t next = none;
    uint32_t taken = none;
    uint32_t condition = none;
    bool negated = false;
    uint32_t place = 0;  ///< of its branch
    bool is_in_loop = false;
    bool is_guarded = false;  ///< whether it is one instruction that has a guard
  };

  Budget& budget;
  std::vector<ValueInfo> values;
  std::vector<Operation> prologue;
  std::vector<Block> blocks;  ///< the entry first
};

/// The blocks that can be reached, in the order in which parted threads should run them: each after
/// all that lead to it, and a loop in one piece, with one jump back at its end.
std::vector<uint32_t> order_blocks(Draft& draft);

/// Adds the checker's steps.
void instrument(Draft& draft, Instruments& instruments, bool is_kernel);

/// Makes its steps fewer.
void simplify(Draft& draft, bool is_kernel);

/// Fills in the routine's steps and slots.
void assemble(Draft& draft, const std::vector<uint32_t>& order, Routine& routine);

}  // namespace kp::engine
