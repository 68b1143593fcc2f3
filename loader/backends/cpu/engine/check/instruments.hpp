#pragma once

#include <set>

#include "backends/cpu/engine/core/code.hpp"

/// What checked code has that plain code lacks.
namespace kp::engine {

/// A place in a routine that the checker watches. Where it wraps a step, its operands are that
/// step's outputs, their tags, that step's inputs, and their tags.
struct Site {
  enum class Role : uint8_t {
    watch,      ///< it wraps no step
    undefined,  ///< the first read of a register that may have no value
    shuffle,
    load,
    store,
    atomic,
    matrix,
    async_copy,
    mbarrier_init,
    mbarrier_arrive,
    mbarrier_wait,
    copies_arrive,  ///< at an mbarrier, once the thread's asynchronous copies are complete
    print,
    supplied_call,
    parameter_buffer,
    other_unit
  };

  [[nodiscard]] uint32_t output(size_t at) const { return slots[at]; }
  [[nodiscard]] uint32_t output_tag(size_t at) const { return slots[outputs + at]; }
  [[nodiscard]] uint32_t input(size_t at) const { return slots[size_t{2} * outputs + at]; }
  [[nodiscard]] uint32_t input_tag(size_t at) const { return input(inputs + at); }

  Role role = Role::watch;
  uint32_t index = 0;
  uint32_t place = 0;
  Step inner;
  WarpStep* warp = nullptr;
  std::vector<uint32_t> slots;
  uint32_t outputs = 0;
  uint32_t inputs = 0;

  uint32_t alignment = 0;  ///< of a load, a store or an atomic
  bool is_strong = false;  ///< atomic, or as good as that: two such accesses do not race
  bool is_block_scoped = false;
  bool acquires = false;
  bool releases = false;
  bool may_arrive = false;  ///< the kind of atomic by which cuda::barrier arrives
  bool replaces = false;    ///< an atomic whose new value does not depend on the old
  bool may_give_pointer = false;

  /// Its basic block's number in the tree of post-dominators. Threads at a rank from this one to
  /// `last_rank` are bound to come here.
  uint32_t rank = 0;
  uint32_t last_rank = 0;
};

/// How an output's tag follows from a step's inputs. Its operands are the output's tag, the inputs'
/// tags, and where the rule needs them, the inputs.
struct TagRule {
  enum class Kind : uint8_t {
    computes,
    copies,  ///< to `size` bytes
    extends_sign,
    adds,
    negates,
    shifts,      ///< left, by `shift` bits
    selects,     ///< by its first input
    moves_bits,  ///< as `operation` shows
    masks,       ///< `and`
    merges,      ///< `or`
    converts,    ///< from those bytes that `operation` reads
    by_halves,
    shuffles  ///< from what a strict shuffle has given
  };

  [[nodiscard]] bool reads_values() const {
    return kind >= Kind::selects && kind <= Kind::converts;
  }

  Kind kind = Kind::computes;
  uint8_t size = 4;  ///< of the output, in bytes
  uint8_t shift = 0;
  uint8_t inputs = 0;
  bool keeps_origin = false;  ///< of the first input
  bool subtracts = false;     ///< integers
  uint32_t source = 0;        ///< of a shuffle's poison
  const Elementwise* operation = nullptr;
  std::vector<uint32_t> slots;
};

struct Instruments {
  struct Variable {
    std::string name;
    ptx::Space space;
    uint64_t begin;  ///< in its space, or in its frame
    uint64_t size;
    bool is_dynamic = false;
  };

  /// The tags of origins that every launch has. A kernel's variables follow.
  static constexpr uint32_t all_shared = 1;
  static constexpr uint32_t all_local = 2;
  static constexpr uint32_t unwatched = 3;
  static constexpr uint32_t first_variable = 4;

  /// Gives the wrapped steps their slots, once the routines have been assembled.
  void link() {
    for (Site& site : sites) {
      if (!site.inner.run || site.slots.empty()) continue;
      for (size_t at = 0; at < site.outputs + site.inputs; ++at) {
        const uint32_t slot = at < site.outputs ? site.output(at) : site.input(at - site.outputs);
        if (site.warp) {
          site.warp->slots.push_back(slot);
        } else {
          site.inner.slots.at(at) = slot;
        }
      }
    }
  }

  std::deque<Site> sites;
  std::deque<TagRule> rules;
  std::vector<Variable> variables;
  /// The offsets of the kernel's parameters through which it can only read.
  std::set<uint32_t> only_read;
  bool has_block_scope = false;
};

}  // namespace kp::engine

/// The checker's handlers. Each comment gives a step's outputs, inputs and other fields.
namespace kp::engine::probes {

/// These wrap the step of the Site in `data`.
const Step* load(Tile& tile, const Step* step);
const Step* store(Tile& tile, const Step* step);
const Step* atomic(Tile& tile, const Step* step);
const Step* unit(Tile& tile, const Step* step);

/// `data` is the TagRule.
const Step* apply_rule(Tile& tile, const Step* step);
/// A strict shuffle of tags, with the operands of steps::meet.
const Step* shuffle_tags(Tile& tile, const Step* step);
/// A tag; the 8 bytes at the offset `number` of the kernel's parameters.
const Step* tag_parameter(Tile& tile, const Step* step);
/// A tag. `number` is the index of a variable in the function's frame.
const Step* tag_local(Tile& tile, const Step* step);

/// These have a Site in `data`.
const Step* decide(Tile& tile, const Step* step);  ///< none; the tag of a branch's condition
const Step* before_barrier(Tile& tile, const Step* step);
const Step* pass_by(Tile& tile, const Step* step);
const Step* skip_to_end(Tile& tile, const Step* step);
const Step* fence(Tile& tile, const Step* step);
const Step* commit_copies(Tile& tile, const Step* step);
/// `number` is how many groups may stay in flight.
const Step* await_copies(Tile& tile, const Step* step);

}  // namespace kp::engine::probes
