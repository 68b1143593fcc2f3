// Takes out of a draft the steps that it does not need, and joins others.
#include <algorithm>
#include <numeric>

#include "backends/cpu/engine/core/steps.hpp"
#include "backends/cpu/engine/lowering/draft.hpp"

namespace kp::engine {
namespace {

using Operation = Draft::Operation;
using Operations = std::vector<Operation>;

/// How far apart two steps may be, to be joined.
constexpr size_t reach = 8;

std::span<uint32_t> outputs_of(Operation& operation) {
  return {operation.values.data(), operation.outputs};
}

std::span<uint32_t> inputs_of(Operation& operation) {
  return {operation.values.data() + operation.outputs, operation.values.size() - operation.outputs};
}

uint32_t count_of(std::span<const uint32_t> values, uint32_t value) {
  return static_cast<uint32_t>(std::ranges::count(values, value));
}

void erase_dropped(Operations& operations) {
  std::erase_if(operations, [](const Operation& operation) { return !operation.step.run; });
}

class Simplifier {
 public:
  explicit Simplifier(Draft& draft) : draft_(draft) {}

  void simplify(bool is_kernel) {
    rename_overwritten();
    count_uses();
    drop_moves();
    count_uses();
    for (size_t index = draft_.blocks.size(); index-- > 0;)
      drop_unread(draft_.blocks[index].operations);
    for (Draft::Block& block : draft_.blocks) {
      if (is_kernel) move_to_prologue(block.operations);
      for (size_t at = 0; at < block.operations.size(); ++at) {
        join_multiply_add(block.operations, at);
        compose(block.operations, at);
      }
      erase_dropped(block.operations);
      for (size_t at = 0; at < block.operations.size(); ++at) join_store(block.operations, at);
      for (size_t at = 0; at < block.operations.size(); ++at) join_loads(block.operations, at);
    }
  }

 private:
  /// What its own block overwrites gets a value of its own. Inline assembly reuses its registers.
  void rename_overwritten() {
    std::vector<uint32_t> names(draft_.values.size());
    std::iota(names.begin(), names.end(), 0);
    std::vector<uint32_t> writes_left(names.size());
    for (Draft::Block& block : draft_.blocks) {
      for (Operation& operation : block.operations) {
        for (const uint32_t value : outputs_of(operation)) ++writes_left[value];
      }
      for (Operation& operation : block.operations) {
        for (uint32_t& value : inputs_of(operation)) value = names[value];
        for (uint32_t& value : outputs_of(operation)) {
          const bool is_last = --writes_left[value] == 0;
          names[value] = is_last ? value : static_cast<uint32_t>(draft_.values.size());
          if (!is_last) draft_.values.push_back({draft_.values[value].width});
          value = names[value];
        }
      }
    }
  }

  void count_uses() {
    reads_.assign(draft_.values.size(), 0);
    writes_ = reads_;
    for (Draft::Block& block : draft_.blocks) {
      if (block.condition != Draft::none) ++reads_[block.condition];
      for (Operation& operation : block.operations) {
        for (const uint32_t value : inputs_of(operation)) ++reads_[value];
        for (const uint32_t value : outputs_of(operation)) ++writes_[value];
      }
    }
  }

  /// Whether the move's input gets its one value just before, so that the two always agree.
  bool follows_source(Operations& operations, size_t at) {
    const uint32_t out = operations[at].values[0];
    const uint32_t in = operations[at].values[1];
    if (writes_[in] != 1) return false;
    for (size_t back = 1; back <= std::min(at, reach); ++back) {
      const size_t before = at - back;
      if (count_of(outputs_of(operations[before]), in) > 0) return true;
      if (count_of(inputs_of(operations[before]), out) > 0) return false;
    }
    return false;
  }

  /// Before its one write, a register may hold anything, and so may hold what it will get.
  void drop_moves() {
    std::vector<uint32_t> meaning(draft_.values.size());
    std::iota(meaning.begin(), meaning.end(), 0);
    for (Draft::Block& block : draft_.blocks) {
      for (size_t at = 0; at < block.operations.size(); ++at) {
        Operation& operation = block.operations[at];
        for (uint32_t& value : inputs_of(operation)) value = meaning[value];
        if (operation.outputs != 1) continue;
        const uint32_t out = operation.values[0];
        if (writes_[out] != 1 || operation.step.run != steps::move(draft_.values[out].width))
          continue;
        const uint32_t in = operation.values[1];
        if (!draft_.values[in].constant && !follows_source(block.operations, at)) continue;
        meaning[out] = in;
        operation.step.run = nullptr;
      }
      erase_dropped(block.operations);
    }
    const auto resolve = [&](uint32_t& value) {
      while (meaning[value] != value) value = meaning[value];
    };
    for (Draft::Block& block : draft_.blocks) {
      if (block.condition != Draft::none) resolve(block.condition);
      for (Operation& operation : block.operations)
        std::ranges::for_each(inputs_of(operation), resolve);
    }
  }

  void drop_unread(Operations& operations) {
    for (size_t at = operations.size(); at-- > 0;) {
      Operation& operation = operations[at];
      if (std::ranges::any_of(outputs_of(operation), [&](uint32_t out) { return reads_[out] > 0; }))
        continue;
      if (operation.warp) operation.polls = operation.warp->polls = false;
      if (operation.step.run == steps::atomic)
        operation.polls = operation.step.access.is_volatile = false;
      if (!operation.is_pure) continue;
      for (const uint32_t value : inputs_of(operation)) --reads_[value];
      operation.step.run = nullptr;
    }
    erase_dropped(operations);
  }

  void move_to_prologue(Operations& operations) {
    const auto is_uniform = [&](uint32_t value) {
      return draft_.values[value].constant || draft_.values[value].is_uniform;
    };
    for (Operation& operation : operations) {
      const auto special = static_cast<steps::Special>(operation.step.access.size);
      const bool is_special = operation.step.run == steps::special;
      const bool is_index = is_special && special <= steps::Special::thread_z;
      if (!operation.is_pure || operation.outputs != 1 || writes_[operation.values[0]] != 1 ||
          (is_special && !is_index && !steps::is_fixed(special)) ||
          !std::ranges::all_of(inputs_of(operation), is_uniform))
        continue;
      draft_.values[operation.values[0]].is_uniform = !is_index;
      draft_.values[operation.values[0]].is_fixed = true;
      draft_.prologue.push_back(operation);
      operation.step.run = nullptr;
    }
    erase_dropped(operations);
  }

  /// The earlier step whose one output only this one reads, if it can be put off until then.
  std::optional<size_t> feeder(Operations& operations, size_t at, uint32_t value) {
    if (writes_[value] != 1 || reads_[value] != 1) return {};
    for (size_t back = 1; back <= std::min(at, reach); ++back) {
      const size_t from = at - back;
      Operation& source = operations[from];
      if (!source.step.run) continue;
      if (source.outputs != 1 || source.values[0] != value) {
        if (source.is_pure || source.is_plain_load) continue;
        return {};
      }
      for (size_t between = from + 1; between < at; ++between) {
        for (const uint32_t in : inputs_of(source)) {
          if (count_of(outputs_of(operations[between]), in) > 0) return {};
        }
      }
      return from;
    }
    return {};
  }

  void join_multiply_add(Operations& operations, size_t at) {
    Operation& own = operations[at];
    if (own.outputs != 1) return;
    const Width width = draft_.values[own.values[0]].width;
    const auto take = [&](uint32_t value, Handler handler) -> const Operation* {
      const auto from = feeder(operations, at, value);
      if (!from || operations[*from].step.run != handler) return nullptr;
      operations[*from].step.run = nullptr;
      return &operations[*from];
    };
    for (const size_t term : {size_t{1}, size_t{2}}) {
      if (own.step.run != steps::add(width)) continue;
      const Operation* product = take(own.values[term], steps::multiply(width));
      if (!product) continue;
      own.values = {own.values[0], product->values[1], product->values[2], own.values[3 - term]};
      own.step.run = steps::multiply_add(width);
    }
    for (const bool is_signed : {false, true}) {
      if (own.step.run != steps::multiply_add(Width::wide)) continue;
      const Operation* widening = take(own.values[1], steps::widen(is_signed));
      if (!widening) continue;
      own.values[1] = widening->values[1];
      own.step.run = steps::index(is_signed);
    }
  }

  void compose(Operations& operations, size_t at) {
    Operation& own = operations[at];
    if (!own.is_elementwise || own.values.size() != 3) return;
    const auto from = feeder(operations, at, own.values[1]);
    if (!from || !operations[*from].is_elementwise) return;
    Operation& first = operations[*from];
    const Elementwise* both =
        composition(first.step.details<Elementwise>(), own.step.details<Elementwise>());
    if (!both) return;
    own.values = {own.values[0], first.values[1], first.values[2], own.values[2]};
    own.step.run = steps::compute(*both);
    own.step.data = both;
    first.step.run = nullptr;
  }

  /// Puts a computing step just before the store that alone reads it.
  void join_store(Operations& operations, size_t at) {
    const Operation& store = operations[at];
    if (!store.is_plain_store || store.step.access.count != 1 || store.step.access.size < 4) return;
    const auto from = feeder(operations, at, store.values[1]);
    if (!from || !operations[*from].is_elementwise) return;
    operations[*from].feeds_store = true;
    std::rotate(&operations[*from], &operations[*from + 1], &operations[at]);
  }

  /// Puts up to two loads just before the computing step that alone reads them.
  void join_loads(Operations& operations, size_t at) {
    if (!operations[at].is_elementwise) return;
    std::vector<size_t> loads;
    for (const uint32_t value : inputs_of(operations[at])) {
      const auto from = feeder(operations, at, value);
      if (from && loads.size() < 2 && operations[*from].is_plain_load &&
          operations[*from].step.access.size >= 4)
        loads.push_back(*from);
    }
    std::ranges::sort(loads, std::greater());
    for (size_t count = 1; count <= loads.size(); ++count) {
      Operation* from = &operations[loads[count - 1]];
      std::rotate(from, from + 1, &operations[at - count + 1]);
      operations[at - count].step.run = steps::load_and_compute(count, operations[at].feeds_store);
    }
  }

  Draft& draft_;
  std::vector<uint32_t> reads_;
  std::vector<uint32_t> writes_;
};

}  // namespace

void simplify(Draft& draft, bool is_kernel) { Simplifier(draft).simplify(is_kernel); }

}  // namespace kp::engine
