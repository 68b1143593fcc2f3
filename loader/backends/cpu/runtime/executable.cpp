// Instantiating, updating and running graphs.

#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/graph.hpp"
#include "backends/cpu/runtime/pool.hpp"

namespace kp::runtime {
namespace {

struct Executable final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;

  std::shared_ptr<Graph> graph;  ///< a clone of its own
  unsigned long long flags = 0;
};

void run_graph(const std::shared_ptr<Graph>& graph);

void run_conditional(const ConditionalWork& work,
                     const std::vector<std::shared_ptr<Graph>>& bodies) {
  const uint32_t& value = work.condition->value;
  if (work.form == cudaGraphCondTypeWhile) {
    while (value != 0 && sticky_error() == cudaSuccess) run_graph(bodies[0]);
    return;
  }
  const size_t branch = work.form == cudaGraphCondTypeSwitch ? value : value == 0;
  if (branch < bodies.size()) run_graph(bodies[branch]);
}

void run_graph(const std::shared_ptr<Graph>& graph) {
  for (const auto& node : graph->in_order()) {
    if (sticky_error() != cudaSuccess) return;
    if (!node->is_enabled) continue;
    // Copies, since another thread may update the node while this one runs it.
    const WorkPtr work = node->work;
    const auto bodies = node->bodies;
    if (work->type == cudaGraphNodeTypeConditional) {
      run_conditional(work->as<ConditionalWork>(), bodies);
    } else if (work->type == cudaGraphNodeTypeGraph) {
      run_graph(bodies[0]);
    } else {
      work->run();
    }
  }
}

/// Gives conditions their defaults, and deals with what the previous launch left allocated.
void prepare_launch(const Executable& executable) {
  for (const Node* node : executable.graph->all_nodes()) {
    if (node->work->type == cudaGraphNodeTypeConditional) {
      Condition& condition = *node->work->as<ConditionalWork>().condition;
      condition.value = condition.value_at_launch.value_or(condition.value);
    } else if (node->work->type == cudaGraphNodeTypeMemAlloc) {
      Allocation& allocation = *node->work->as<AllocationWork>().allocation;
      if ((executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0) allocation.close();
      require(!allocation.is_open());
    }
  }
}

void require_runnable(const Graph& graph) {
  for (const auto& condition : graph.conditions) require(condition->has_node);
  for (const auto& node : graph.in_order()) {
    for (const auto& body : node->bodies) require_runnable(*body);
  }
}

void instantiate(cudaGraphExec_t* handle, cudaGraph_t source, unsigned long long flags) {
  require(handle);
  require_flags(flags, cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                           cudaGraphInstantiateFlagDeviceLaunch |
                           cudaGraphInstantiateFlagUseNodePriority);
  const auto graph = find<Graph>(source);
  require_runnable(*graph);
  const auto executable = create<Executable>();
  executable->graph = graph->clone();
  executable->flags = flags & ~uint64_t{cudaGraphInstantiateFlagUpload};
  *handle = executable->handle<cudaGraphExec_t>();
}

/// Nodes are paired in the order in which they were added.
cudaGraphExecUpdateResultInfo compare_graphs(const Graph& old, const Graph& next) {
  if (old.nodes.size() != next.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  const auto old_shape = old.predecessors();
  const auto next_shape = next.predecessors();
  for (const auto& node : next.nodes) {
    const Node& before = *old.nodes[node->index];
    const auto handle = node->handle<cudaGraphNode_t>();
    if (old_shape[node->index] != next_shape[node->index])
      return {cudaGraphExecUpdateErrorTopologyChanged, handle};
    if (before.work->type != node->work->type)
      return {cudaGraphExecUpdateErrorNodeTypeChanged, handle};
    if (before.bodies.size() != node->bodies.size())
      return {cudaGraphExecUpdateErrorParametersChanged, handle};
    for (size_t body = 0; body < node->bodies.size(); ++body) {
      const auto inner = compare_graphs(*before.bodies[body], *node->bodies[body]);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
  }
  return {cudaGraphExecUpdateSuccess};
}

/// The nodes keep their originals, and stay disabled if they were.
void update_graph(Graph& old, const Graph& next) {
  old.conditions = next.conditions;
  old.user_objects = next.user_objects;
  for (const auto& node : next.nodes) {
    Node& updated = *old.nodes[node->index];
    updated.work = node->work;
    for (size_t body = 0; body < node->bodies.size(); ++body)
      update_graph(*updated.bodies[body], *node->bodies[body]);
  }
}

bool& enabled_flag(cudaGraphExec_t executable, cudaGraphNode_t original) {
  Node& node = *instantiated_node(executable, original);
  const cudaGraphNodeType type = node.work->type;
  require(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy ||
          type == cudaGraphNodeTypeMemset);
  return node.is_enabled;
}

}  // namespace

std::shared_ptr<Node> instantiated_node(cudaGraphExec_t executable, cudaGraphNode_t original) {
  Node& node = pointee(find<Executable>(executable)->graph->clone_of(original));
  return node.graph->nodes[node.index];
}

STAND_IN(cudaGraphInstantiate, cudaGraphExec_t* executable, cudaGraph_t graph,
         unsigned long long flags) {
  instantiate(executable, graph, flags);
}

STAND_IN(cudaGraphInstantiateWithFlags, cudaGraphExec_t* executable, cudaGraph_t graph,
         unsigned long long flags) {
  instantiate(executable, graph, flags);
}

STAND_IN(cudaGraphInstantiateWithParams, cudaGraphExec_t* executable, cudaGraph_t graph,
         cudaGraphInstantiateParams* parameters) {
  pointee(parameters).errNode_out = nullptr;
  parameters->result_out = cudaGraphInstantiateError;
  instantiate(executable, graph, parameters->flags);
  parameters->result_out = cudaGraphInstantiateSuccess;
}

STAND_IN_TO_RELEASE(cudaGraphExecDestroy, cudaGraphExec_t executable) {
  find<Executable>(executable)->destroy();
}

STAND_IN(cudaGraphExecGetFlags, cudaGraphExec_t executable, unsigned long long* flags) {
  pointee(flags) = find<Executable>(executable)->flags;
}

STAND_IN(cudaGraphUpload, cudaGraphExec_t executable, cudaStream_t stream) {
  find<Executable>(executable);
  use_stream(stream);
}

STAND_IN(cudaGraphLaunch, cudaGraphExec_t handle, cudaStream_t stream) {
  const auto executable = find<Executable>(handle);
  refuse_if_capturing(*use_stream(stream));
  synchronize();
  prepare_launch(*executable);
  run_graph(executable->graph);
}

STAND_IN(cudaGraphExecUpdate, cudaGraphExec_t executable, cudaGraph_t source,
         cudaGraphExecUpdateResultInfo* outcome) {
  pointee(outcome) = {cudaGraphExecUpdateError};
  Graph& old = *find<Executable>(executable)->graph;
  const auto next = find<Graph>(source);
  *outcome = compare_graphs(old, *next);
  require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  update_graph(old, *next);
}

STAND_IN(cudaGraphNodeSetEnabled, cudaGraphExec_t executable, cudaGraphNode_t node,
         unsigned enabled) {
  enabled_flag(executable, node) = enabled != 0;
}

STAND_IN(cudaGraphNodeGetEnabled, cudaGraphExec_t executable, cudaGraphNode_t node,
         unsigned* enabled) {
  pointee(enabled) = enabled_flag(executable, node) ? 1 : 0;
}

}  // namespace kp::runtime
