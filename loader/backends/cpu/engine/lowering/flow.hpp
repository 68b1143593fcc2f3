#pragma once

#include <functional>

#include "backends/cpu/engine/lowering/draft.hpp"

/// How values and threads flow through a draft.
namespace kp::engine {

/// Marks each value that a marked one is computed from, by pure steps or by lanes that meet.
void mark_sources(const Draft& draft, std::vector<bool>& marked);

/// Marks each output of a step that has a marked input, where `carries` holds for the step.
void mark_results(const Draft& draft, std::vector<bool>& marked,
                  const std::function<bool(const Draft::Operation&)>& carries);

/// A value that some path reads before it has written it, and the place of such a read.
struct UndefinedValue {
  uint32_t value;
  uint32_t place;
};
std::vector<UndefinedValue> undefined_values(const Draft& draft);

/// The blocks that lead to each block.
std::vector<std::vector<uint32_t>> predecessors(const Draft& draft);

/// A block's number in the tree of post-dominators, and the last one below it there. Both are 0 for
/// a block that leads to no end.
struct Rank {
  uint32_t first = 0;
  uint32_t last = 0;
};
/// `ends` are the blocks in which the routine ends, and not those in which it fails.
std::vector<Rank> rank_blocks(const Draft& draft, const std::vector<uint32_t>& ends);

}  // namespace kp::engine
