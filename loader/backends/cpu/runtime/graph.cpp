#include "backends/cpu/runtime/graph.hpp"

#include <algorithm>
#include <queue>

namespace kp::runtime {
namespace {

/// Gives a list as CUDA's queries do: its length, or as much as there is room for and then zeros.
template <class T>
void copy_out(std::vector<T> list, T* result, size_t room) {
  if (!result) return;
  list.resize(room);
  std::ranges::copy(list, result);
}

size_t count_given(size_t length, const cudaGraphNode_t* result, size_t room) {
  return result ? std::min(length, room) : length;
}

void give_nodes(const std::vector<cudaGraphNode_t>& list, cudaGraphNode_t* result, size_t* count) {
  copy_out(list, result, pointee(count));
  *count = count_given(list.size(), result, *count);
}

/// Gives the edges that pass the test, through whichever of the arrays are not null.
template <class Test>
void give_edges(const Graph& graph, Test test, cudaGraphNode_t* from, cudaGraphNode_t* to,
                cudaGraphEdgeData* data, size_t* count) {
  std::vector<cudaGraphNode_t> all_from;
  std::vector<cudaGraphNode_t> all_to;
  std::vector<cudaGraphEdgeData> all_data;
  for (const Graph::Edge& edge : graph.edges) {
    if (!test(edge)) continue;
    all_from.push_back(edge.from->handle<cudaGraphNode_t>());
    all_to.push_back(edge.to->handle<cudaGraphNode_t>());
    all_data.push_back(edge.data);
  }
  copy_out(all_from, from, pointee(count));
  copy_out(all_to, to, *count);
  copy_out(all_data, data, *count);
  *count = count_given(all_data.size(), from ? from : to, *count);
}

auto find_edge(Graph& graph, cudaGraphNode_t from, cudaGraphNode_t to) {
  const Node* first = &graph.node(from);
  const Node* second = &graph.node(to);
  return std::ranges::find_if(graph.edges, [&](const Graph::Edge& edge) {
    return edge.from == first && edge.to == second;
  });
}

bool is_memory_node(const Node& node) {
  return node.work->type == cudaGraphNodeTypeMemAlloc ||
         node.work->type == cudaGraphNodeTypeMemFree;
}

}  // namespace

Node& Graph::node(cudaGraphNode_t handle) const {
  Node& found = *find<Node>(handle);
  require(found.graph == this);
  return found;
}

std::vector<cudaGraphNode_t> Graph::checked_nodes(const cudaGraphNode_t* handles,
                                                  size_t count) const {
  require(handles || count == 0);
  std::vector<size_t> indices;
  for (cudaGraphNode_t handle : std::span(handles, count)) indices.push_back(node(handle).index);
  std::ranges::sort(indices);
  require(std::ranges::adjacent_find(indices) == indices.end());
  return {handles, handles + count};
}

Node& Graph::add(WorkPtr work, std::span<const cudaGraphNode_t> dependencies,
                 const cudaGraphEdgeData* edge_data) {
  const auto earlier = checked_nodes(dependencies.data(), dependencies.size());
  Node& added = *nodes.emplace_back(std::make_shared<Node>());
  added.work = std::move(work);
  added.graph = this;
  added.index = nodes.size() - 1;
  for (cudaGraphNode_t handle : earlier)
    edges.push_back({&node(handle), &added, edge_data ? *edge_data++ : cudaGraphEdgeData{}});
  return added;
}

void Graph::remove(Node& node) {
  std::erase_if(edges, [&](const Edge& edge) { return edge.from == &node || edge.to == &node; });
  std::erase_if(nodes, [&](const auto& each) { return each.get() == &node; });
  for (size_t index = 0; index < nodes.size(); ++index) nodes[index]->index = index;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  for (const auto& each : nodes) {
    Node& added = copy->add(each->work, {});
    added.original = each->handle<cudaGraphNode_t>();
    added.attributes = each->attributes;
    for (const auto& body : each->bodies) added.bodies.push_back(body->clone());
  }
  for (const auto& [from, to, data] : edges)
    copy->edges.push_back({copy->nodes[from->index].get(), copy->nodes[to->index].get(), data});
  copy->conditions = conditions;
  copy->user_objects = user_objects;
  return copy;
}

Node* Graph::clone_of(cudaGraphNode_t original) const {
  const auto is_clone = [&](const Node* each) { return each->original == original; };
  const size_t likely = find<Node>(original)->index;
  if (likely < nodes.size() && is_clone(nodes[likely].get())) return nodes[likely].get();
  const std::vector<Node*> all = all_nodes();
  const auto found = std::ranges::find_if(all, is_clone);
  return found == all.end() ? nullptr : *found;
}

std::vector<std::vector<size_t>> Graph::predecessors() const {
  std::vector<std::vector<size_t>> earlier(nodes.size());
  for (const Edge& edge : edges) earlier[edge.to->index].push_back(edge.from->index);
  return earlier;
}

std::vector<bool> Graph::ancestors_of(std::span<const cudaGraphNode_t> last) const {
  const auto earlier = predecessors();
  std::vector<size_t> pending;
  for (cudaGraphNode_t handle : last) pending.push_back(node(handle).index);
  std::vector<bool> reached(nodes.size());
  while (!pending.empty()) {
    const size_t index = pending.back();
    pending.pop_back();
    if (!reached[index])
      pending.insert(pending.end(), earlier[index].begin(), earlier[index].end());
    reached[index] = true;
  }
  return reached;
}

std::vector<std::shared_ptr<Node>> Graph::in_order() const {
  std::vector<std::vector<size_t>> later(nodes.size());
  std::vector<size_t> awaited(nodes.size());
  for (const Edge& edge : edges) {
    later[edge.from->index].push_back(edge.to->index);
    ++awaited[edge.to->index];
  }
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (awaited[index] == 0) ready.push(index);
  }
  std::vector<std::shared_ptr<Node>> order;
  while (!ready.empty()) {
    order.push_back(nodes[ready.top()]);
    ready.pop();
    for (const size_t next : later[order.back()->index]) {
      if (--awaited[next] == 0) ready.push(next);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

std::vector<Node*> Graph::all_nodes() const {
  std::vector<Node*> all;
  for (const auto& each : nodes) {
    all.push_back(each.get());
    for (const auto& body : each->bodies)
      std::ranges::copy(body->all_nodes(), std::back_inserter(all));
  }
  return all;
}

void Graph::require_clonable() const {
  for (const Node* each : all_nodes()) {
    require(!is_memory_node(*each) && each->work->type != cudaGraphNodeTypeConditional,
            cudaErrorNotSupported);
  }
}

STAND_IN(cudaGraphCreate, cudaGraph_t* graph, unsigned flags) {
  require(graph && flags == 0);
  *graph = create<Graph>()->handle<cudaGraph_t>();
}

STAND_IN_TO_RELEASE(cudaGraphDestroy, cudaGraph_t handle) {
  const auto graph = find<Graph>(handle);
  require(graph->is_retained());  // and not a node's, or a capture's
  graph->destroy();
}

STAND_IN(cudaGraphClone, cudaGraph_t* result, cudaGraph_t handle) {
  require(result);
  const auto graph = find<Graph>(handle);
  graph->require_clonable();
  const auto copy = graph->clone();
  copy->retain();
  *result = copy->handle<cudaGraph_t>();
}

STAND_IN(cudaGraphNodeFindInClone, cudaGraphNode_t* node, cudaGraphNode_t original,
         cudaGraph_t clone) {
  pointee(node) = pointee(find<Graph>(clone)->clone_of(original)).handle<cudaGraphNode_t>();
}

STAND_IN(cudaGraphDestroyNode, cudaGraphNode_t handle) {
  const auto node = find<Node>(handle);
  require(!is_memory_node(*node), cudaErrorNotSupported);
  node->graph->remove(*node);
}

STAND_IN(cudaGraphNodeGetType, cudaGraphNode_t node, cudaGraphNodeType* type) {
  pointee(type) = find<Node>(node)->work->type;
}

STAND_IN(cudaGraphGetNodes, cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  std::vector<cudaGraphNode_t> list;
  const auto found = find<Graph>(graph);
  for (const auto& node : found->nodes) list.push_back(node->handle<cudaGraphNode_t>());
  give_nodes(list, nodes, count);
}

STAND_IN(cudaGraphGetRootNodes, cudaGraph_t handle, cudaGraphNode_t* nodes, size_t* count) {
  const auto graph = find<Graph>(handle);
  const auto earlier = graph->predecessors();
  std::vector<cudaGraphNode_t> list;
  for (const auto& node : graph->nodes) {
    if (earlier[node->index].empty()) list.push_back(node->handle<cudaGraphNode_t>());
  }
  give_nodes(list, nodes, count);
}

STAND_IN(cudaGraphGetEdges, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
         cudaGraphEdgeData* data, size_t* count) {
  require(!from == !to);
  give_edges(*find<Graph>(graph), [](const Graph::Edge&) { return true; }, from, to, data, count);
}

STAND_IN(cudaGraphNodeGetDependencies, cudaGraphNode_t handle, cudaGraphNode_t* nodes,
         cudaGraphEdgeData* data, size_t* count) {
  const auto node = find<Node>(handle);
  const auto ends_here = [&](const Graph::Edge& edge) { return edge.to == node.get(); };
  give_edges(*node->graph, ends_here, nodes, nullptr, data, count);
}

STAND_IN(cudaGraphNodeGetDependentNodes, cudaGraphNode_t handle, cudaGraphNode_t* nodes,
         cudaGraphEdgeData* data, size_t* count) {
  const auto node = find<Node>(handle);
  const auto starts_here = [&](const Graph::Edge& edge) { return edge.from == node.get(); };
  give_edges(*node->graph, starts_here, nullptr, nodes, data, count);
}

STAND_IN(cudaGraphAddDependencies, cudaGraph_t handle, const cudaGraphNode_t* from,
         const cudaGraphNode_t* to, const cudaGraphEdgeData* data, size_t count) {
  const auto graph = find<Graph>(handle);
  require(count == 0 || (from && to));
  for (size_t i = 0; i < count; ++i) {
    require(from[i] != to[i] && find_edge(*graph, from[i], to[i]) == graph->edges.end());
    graph->edges.push_back(
        {&graph->node(from[i]), &graph->node(to[i]), data ? data[i] : cudaGraphEdgeData{}});
  }
}

STAND_IN(cudaGraphRemoveDependencies, cudaGraph_t handle, const cudaGraphNode_t* from,
         const cudaGraphNode_t* to, const cudaGraphEdgeData* /*data*/, size_t count) {
  const auto graph = find<Graph>(handle);
  require(count == 0 || (from && to));
  for (size_t i = 0; i < count; ++i) {
    const auto edge = find_edge(*graph, from[i], to[i]);
    require(edge != graph->edges.end());
    graph->edges.erase(edge);
  }
}

STAND_IN(cudaGraphConditionalHandleCreate, cudaGraphConditionalHandle* handle, cudaGraph_t graph,
         unsigned value, unsigned flags) {
  require(handle);
  require_flags(flags, cudaGraphCondAssignDefault);
  Condition& condition =
      *find<Graph>(graph)->conditions.emplace_back(std::make_shared<Condition>());
  if (flags != 0) condition.value_at_launch = value;
  *handle = condition.handle<cudaGraphConditionalHandle>();
}

}  // namespace kp::runtime
