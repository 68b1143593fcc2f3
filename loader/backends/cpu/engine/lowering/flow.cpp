#include "backends/cpu/engine/lowering/flow.hpp"

#include "backends/cpu/engine/core/steps.hpp"

namespace kp::engine {
namespace {

using Edges = std::vector<boost::container::small_vector<uint32_t, 2>>;

/// From each input to each output of the chosen steps; or back.
void spread_marks(const Draft& draft, std::vector<bool>& marked, bool backwards,
                  const std::function<bool(const Draft::Operation&)>& chosen) {
  Edges edges(draft.values.size());
  for (const Draft::Block& block : draft.blocks) {
    for (const Draft::Operation& operation : block.operations) {
      for (size_t out = 0; out < operation.outputs && chosen(operation); ++out) {
        for (size_t in = operation.outputs; in < operation.values.size(); ++in)
          edges[operation.values[backwards ? out : in]].push_back(
              operation.values[backwards ? in : out]);
      }
    }
  }
  std::vector<uint32_t> left;
  for (uint32_t value = 0; value < marked.size(); ++value) {
    if (marked[value]) left.push_back(value);
  }
  while (!left.empty()) {
    const uint32_t value = left.back();
    left.pop_back();
    for (const uint32_t next : edges[value]) {
      if (!marked[next]) left.push_back(next);
      marked[next] = true;
    }
  }
}

/// Of the nodes that the root leads to.
std::vector<uint32_t> postorder(const std::vector<std::vector<uint32_t>>& edges, uint32_t root) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(edges.size());
  seen[root] = true;
  for (std::vector<std::pair<uint32_t, size_t>> path{{root, 0}}; !path.empty();) {
    const auto [node, next] = path.back();
    if (next == edges[node].size()) {
      order.push_back(node);
      path.pop_back();
      continue;
    }
    ++path.back().second;
    if (const uint32_t child = edges[node][next]; !seen[child]) {
      seen[child] = true;
      path.emplace_back(child, 0);
    }
  }
  return order;
}

/// For each register: the blocks that write it, those that read it first, and a place of the
/// latter.
std::tuple<Edges, Edges, std::vector<uint32_t>> register_uses(const Draft& draft) {
  Edges writers(draft.values.size());
  Edges readers(draft.values.size());
  std::vector<uint32_t> places(draft.values.size());
  for (uint32_t index = 0; index < draft.blocks.size(); ++index) {
    const Draft::Block& block = draft.blocks[index];
    const auto note = [&](uint32_t value, bool writes, uint32_t place) {
      const auto has_this = [&](const auto& list) { return !list.empty() && list.back() == index; };
      auto& own = (writes ? writers : readers)[value];
      if (!draft.values[value].is_register || has_this(writers[value]) || has_this(own)) return;
      if (!writes && own.empty()) places[value] = place;
      own.push_back(index);
    };
    for (const Draft::Operation& operation : block.operations) {
      for (size_t i = operation.values.size(); i-- > 0;)
        note(operation.values[i], i < operation.outputs, operation.step.place);
    }
    if (block.condition != Draft::none) note(block.condition, false, block.place);
  }
  return {std::move(writers), std::move(readers), std::move(places)};
}

}  // namespace

void mark_sources(const Draft& draft, std::vector<bool>& marked) {
  spread_marks(draft, marked, true, [](const Draft::Operation& operation) {
    return operation.is_pure || operation.step.run == steps::meet;
  });
}

void mark_results(const Draft& draft, std::vector<bool>& marked,
                  const std::function<bool(const Draft::Operation&)>& carries) {
  spread_marks(draft, marked, false, carries);
}

std::vector<std::vector<uint32_t>> predecessors(const Draft& draft) {
  std::vector<std::vector<uint32_t>> all(draft.blocks.size());
  std::vector<bool> seen(draft.blocks.size());
  seen[0] = true;
  for (std::vector<uint32_t> left{0}; !left.empty();) {
    const uint32_t index = left.back();
    left.pop_back();
    for (const uint32_t target : {draft.blocks[index].next, draft.blocks[index].taken}) {
      if (target == Draft::none) continue;
      all[target].push_back(index);
      if (!seen[target]) left.push_back(target);
      seen[target] = true;
    }
  }
  return all;
}

std::vector<UndefinedValue> undefined_values(const Draft& draft) {
  auto [writers, readers, places] = register_uses(draft);
  const auto sources = predecessors(draft);
  std::vector<uint32_t> writes(draft.blocks.size(), Draft::none);
  std::vector<uint32_t> reached = writes;
  std::vector<UndefinedValue> found;
  for (uint32_t value = 0; value < draft.values.size(); ++value) {
    for (const uint32_t block : writers[value]) writes[block] = value;
    for (auto& left = readers[value]; !left.empty() && reached[0] != value;) {
      const uint32_t block = left.back();
      left.pop_back();
      if (std::exchange(reached[block], value) == value) continue;
      draft.budget.spend(1 + sources[block].size());
      for (const uint32_t source : sources[block]) {
        if (writes[source] != value) left.push_back(source);
      }
    }
    if (reached[0] == value) found.push_back({value, places[value]});
  }
  return found;
}

/// By the iteration of Cooper, Harvey and Kennedy, on the reversed graph.
std::vector<Rank> rank_blocks(const Draft& draft, const std::vector<uint32_t>& ends) {
  const auto root = static_cast<uint32_t>(draft.blocks.size());
  auto edges = predecessors(draft);
  edges.push_back(ends);
  const std::vector<uint32_t> order = postorder(edges, root);
  std::vector<uint32_t> position(edges.size());
  for (uint32_t at = 0; at < order.size(); ++at) position[order[at]] = at;
  std::vector<uint32_t> parent(edges.size(), Draft::none);
  parent[root] = root;
  for (const uint32_t end : ends) parent[end] = root;
  const auto meet = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      draft.budget.spend(1);
      uint32_t& lower = position[a] < position[b] ? a : b;
      lower = parent[lower];
    }
    return a;
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (size_t at = order.size() - 1; at-- > 0;) {
      const Draft::Block& block = draft.blocks[order[at]];
      uint32_t common = Draft::none;
      for (const uint32_t target : {block.next, block.taken}) {
        if (target != Draft::none && parent[target] != Draft::none)
          common = common == Draft::none ? target : meet(common, target);
      }
      if (common != Draft::none) has_changed |= std::exchange(parent[order[at]], common) != common;
    }
  }
  // A parent comes after its children in the order.
  std::vector<uint32_t> sizes(edges.size(), 1);
  for (size_t at = 0; at + 1 < order.size(); ++at) sizes[parent[order[at]]] += sizes[order[at]];
  std::vector<Rank> ranks(edges.size());
  for (size_t at = order.size() - 1; at-- > 0;) {
    Rank& above = ranks[parent[order[at]]];
    ranks[order[at]] = {above.last + 1, above.last + 1};
    above.last += sizes[order[at]];
  }
  return ranks;
}

}  // namespace kp::engine
