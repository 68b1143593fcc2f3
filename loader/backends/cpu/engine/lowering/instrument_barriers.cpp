// Marks the places where a thread may have gone around a barrier.
#include "backends/cpu/engine/lowering/instrumenter.hpp"

namespace kp::engine {
namespace {

bool may_wait(const Draft::Operation& operation) {
  return operation.step.run == steps::barrier || operation.step.run == steps::call;
}

bool is_work(const Draft::Operation& operation) {
  return may_wait(operation) || operation.warp || operation.step.run == steps::atomic ||
         (is_transfer(operation, true) && operation.step.access.space != ptx::Space::local);
}

}  // namespace

void Instrumenter::find_barrier_paths() {
  const auto& blocks = draft_.blocks;
  const auto sources = predecessors(draft_);
  std::vector<uint32_t> waiting;
  std::vector<uint32_t> ends;
  std::vector<uint32_t> working;
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    const auto& operations = blocks[index].operations;
    if (std::ranges::any_of(operations, may_wait)) waiting.push_back(index);
    if (std::ranges::any_of(operations, is_work)) working.push_back(index);
    if (blocks[index].next != Draft::none || operations.empty()) continue;
    const ptx::Instruction* last = operations.back().instruction;
    if (!last || is_named(last, {"ret", "exit"})) ends.push_back(index);
  }
  if (waiting.empty()) return;
  ranks_ = rank_blocks(draft_, ends);
  for (const uint32_t index : waiting) barrier_ranks_.insert(ranks_[index].first);
  has_work_ahead_.resize(blocks.size());
  while (!working.empty()) {
    const uint32_t index = working.back();
    working.pop_back();
    if (!has_work_ahead_[index])
      working.insert(working.end(), sources[index].begin(), sources[index].end());
    has_work_ahead_[index] = true;
  }
}

/// At the start of a block that threads at some barrier of an earlier one are bound to come to.
void Instrumenter::watch_passing(uint32_t block) {
  const Draft::Block& own = draft_.blocks[block];
  if (ranks_.empty() || !has_work_ahead_[block] || own.operations.empty()) return;
  const auto below = barrier_ranks_.upper_bound(ranks_[block].first);
  if (below == barrier_ranks_.end() || *below > ranks_[block].last) return;
  place_ = own.operations.front().step.place;
  ++watch(probes::pass_by).rank;
}

/// After a call, in which others may be waiting. `rest` is what follows it in its block.
void Instrumenter::watch_returning(std::span<const Operation> rest) {
  const auto work = std::ranges::find_if(rest, is_work);
  if (work == rest.end()) return;
  place_ = work->step.place;
  watch(probes::pass_by);
}

/// Unoptimised, a `return` is a jump with no guard, and the end of an `if` is one with a guard.
void Instrumenter::watch_skipping(uint32_t block) {
  const Draft::Block& own = draft_.blocks[block];
  if (ranks_.empty() || !is_kernel_ || !own.is_guarded || !written_.empty() ||
      own.next == Draft::none || has_work_ahead_[own.next])
    return;
  const Draft::Block& target = draft_.blocks[own.next];
  if (target.next == Draft::none) watch(probes::skip_to_end);
}

}  // namespace kp::engine
