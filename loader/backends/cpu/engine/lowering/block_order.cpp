// Orders a routine's blocks, which decides where parted threads come together again.
#include <algorithm>

#include "backends/cpu/engine/lowering/draft.hpp"

namespace kp::engine {
namespace {

std::vector<uint32_t> reverse_postorder(const Draft& draft) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(draft.blocks.size());
  std::vector<uint32_t> path{0};
  seen[0] = true;
  while (!path.empty()) {
    const Draft::Block& block = draft.blocks[path.back()];
    const auto is_new = [&](uint32_t index) { return index != Draft::none && !seen[index]; };
    const uint32_t onward = is_new(block.taken) ? block.taken : block.next;
    if (is_new(onward)) {
      seen[onward] = true;
      path.push_back(onward);
    } else {
      order.push_back(path.back());
      path.pop_back();
    }
  }
  std::ranges::reverse(order);
  return order;
}

class LoopGatherer {
 public:
  explicit LoopGatherer(Draft& draft)
      : order(reverse_postorder(draft)),
        budget_(draft.budget),
        blocks_(draft.blocks),
        sources_(blocks_.size()),
        position_(blocks_.size()),
        loop_(blocks_.size(), Draft::none) {
    for (const uint32_t index : order) {
      for (const uint32_t target : {blocks_[index].next, blocks_[index].taken}) {
        if (target != Draft::none) sources_[target].push_back(index);
      }
    }
    renumber(0, order.size());
    // An outer loop's head comes before those of the loops in it.
    for (size_t at = 0; at < order.size(); ++at) gather(order[at]);
  }

  std::vector<uint32_t> order;

 private:
  void renumber(size_t from, size_t to) {
    budget_.spend((to - from) * sizeof(uint32_t));
    for (size_t at = from; at < to; ++at) position_[order[at]] = at;
  }

  void gather(uint32_t head) {
    const size_t first = position_[head];
    std::vector<uint32_t> returning;
    std::ranges::copy_if(sources_[head], std::back_inserter(returning),
                         [&](uint32_t source) { return position_[source] >= first; });
    if (returning.empty()) return;
    size_t last = first;
    size_t count = 1;
    loop_[head] = head;
    blocks_[head].is_in_loop = true;
    for (std::vector<uint32_t> left = returning; !left.empty();) {
      const uint32_t index = left.back();
      left.pop_back();
      if (position_[index] < first || loop_[index] == head) continue;
      loop_[index] = head;
      blocks_[index].is_in_loop = true;
      last = std::max(last, position_[index]);
      ++count;
      budget_.spend(sources_[index].size() * sizeof(uint32_t));
      left.insert(left.end(), sources_[index].begin(), sources_[index].end());
    }
    std::stable_partition(&order[first], &order[last] + 1,
                          [&](uint32_t index) { return loop_[index] == head; });
    renumber(first, last + 1);
    if (returning.size() > 1 || position_[returning[0]] != first + count - 1)
      add_latch(head, returning, first + count);
  }

  /// Threads that `continue` wait there for the others, and do not run ahead.
  void add_latch(uint32_t head, const std::vector<uint32_t>& returning, size_t at) {
    const auto latch = static_cast<uint32_t>(blocks_.size());
    blocks_.push_back({.next = head, .place = blocks_[returning[0]].place, .is_in_loop = true});
    for (const uint32_t source : returning) {
      for (uint32_t* target : {&blocks_[source].next, &blocks_[source].taken}) {
        if (*target == head) *target = latch;
      }
    }
    std::ranges::replace_if(
        sources_[head], [&](uint32_t source) { return position_[source] >= position_[head]; },
        latch);
    sources_.push_back(returning);
    position_.push_back(at);
    loop_.push_back(head);
    order.insert(order.begin() + static_cast<ptrdiff_t>(at), latch);
    renumber(at, order.size());
  }

  Budget& budget_;
  std::vector<Draft::Block>& blocks_;
  std::vector<std::vector<uint32_t>> sources_;
  std::vector<size_t> position_;
  std::vector<uint32_t> loop_;  ///< the head of the latest loop that each was found in
};

/// Has each branch skip the blocks that do nothing but go on.
void skip_empty_blocks(Draft& draft) {
  constexpr int most_hops = 16;
  for (Draft::Block& block : draft.blocks) {
    for (uint32_t* target : {&block.next, &block.taken}) {
      for (int hops = 0; hops < most_hops && *target != Draft::none; ++hops) {
        const Draft::Block& there = draft.blocks[*target];
        if (!there.operations.empty() || there.taken != Draft::none) break;
        *target = there.next;
      }
    }
    if (block.taken == block.next) block.taken = block.condition = Draft::none;
  }
}

}  // namespace

std::vector<uint32_t> order_blocks(Draft& draft) {
  skip_empty_blocks(draft);
  return LoopGatherer(draft).order;
}

}  // namespace kp::engine
