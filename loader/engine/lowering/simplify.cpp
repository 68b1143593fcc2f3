// Takes out of a draft the steps that it does not need.
#include <algorithm>

#include "engine/core/steps.hpp"
#include "engine/lowering/draft.hpp"

namespace kp::engine {
namespace {

std::span<uint32_t> outputs_of(Draft::Operation& operation) {
  return {operation.values.data(), operation.outputs};
}

std::span<uint32_t> inputs_of(Draft::Operation& operation) {
  return {operation.values.data() + operation.outputs, operation.values.size() - operation.outputs};
}

/// Before its one write, a register may hold anything, and so may hold that constant.
void spread_constants(Draft& draft) {
  std::vector<uint32_t> writes(draft.values.size());
  for (Draft::Block& block : draft.blocks) {
    for (Draft::Operation& operation : block.operations) {
      for (const uint32_t value : outputs_of(operation)) ++writes[value];
    }
  }
  for (Draft::Block& block : draft.blocks) {
    std::erase_if(block.operations, [&](const Draft::Operation& operation) {
      if (operation.outputs != 1 || writes[operation.values[0]] != 1) return false;
      Draft::ValueInfo& out = draft.values[operation.values[0]];
      if (operation.step.run != steps::move(out.width)) return false;
      out.constant = draft.values[operation.values[1]].constant;
      return out.constant.has_value();
    });
  }
}

void drop_unread(Draft& draft) {
  std::vector<uint32_t> reads(draft.values.size());
  for (Draft::Block& block : draft.blocks) {
    if (block.condition != Draft::none) ++reads[block.condition];
    for (Draft::Operation& operation : block.operations) {
      for (const uint32_t value : inputs_of(operation)) ++reads[value];
    }
  }
  for (size_t index = draft.blocks.size(); index-- > 0;) {
    auto& operations = draft.blocks[index].operations;
    for (size_t at = operations.size(); at-- > 0;) {
      Draft::Operation& operation = operations[at];
      if (std::ranges::any_of(outputs_of(operation), [&](uint32_t out) { return reads[out] > 0; }))
        continue;
      if (operation.warp) operation.polls = operation.warp->polls = false;
      if (operation.step.run == steps::atomic)
        operation.polls = operation.step.access.is_volatile = false;
      if (!operation.is_pure) continue;
      for (const uint32_t value : inputs_of(operation)) --reads[value];
      operation.step.run = nullptr;
    }
    std::erase_if(operations,
                  [](const Draft::Operation& operation) { return !operation.step.run; });
  }
}

}  // namespace

void simplify(Draft& draft) {
  spread_constants(draft);
  drop_unread(draft);
}

}  // namespace kp::engine
