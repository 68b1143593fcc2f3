// Adding nodes of each kind to a graph, and reading and changing their parameters.
#include "backends/cpu/runtime/copy.hpp"
#include "backends/cpu/runtime/graph.hpp"
#include "backends/cpu/runtime/kernel_call.hpp"
#include "backends/cpu/runtime/pool.hpp"

namespace kp::runtime {
namespace {

/// What a node does.
struct NodeContent {
  NodeContent(WorkPtr its_work) : work(std::move(its_work)) {}

  WorkPtr work;
  std::vector<std::shared_ptr<Graph>> bodies;
};

WorkPtr kernel_work(const cudaKernelNodeParams* given, bool cooperative = false) {
  return std::make_shared<KernelCall>(pointee(given), cooperative);
}

WorkPtr copy_work(const cudaMemcpy3DParms* given) { return std::make_shared<Copy>(pointee(given)); }
WorkPtr fill_work(const cudaMemsetParams* given) { return std::make_shared<Fill>(pointee(given)); }

WorkPtr host_work(const cudaHostNodeParams* given) {
  return std::make_shared<HostFunction>(pointee(given));
}

WorkPtr record_work(cudaEvent_t event) {
  return std::make_shared<EventWork>(cudaGraphNodeTypeEventRecord, event);
}

WorkPtr wait_work(cudaEvent_t event) {
  return std::make_shared<EventWork>(cudaGraphNodeTypeWaitEvent, event);
}

WorkPtr empty_work() { return std::make_shared<Work>(cudaGraphNodeTypeEmpty); }

NodeContent child_content(cudaGraph_t handle, bool moves = false) {
  const auto child = find<Graph>(handle);
  NodeContent content(std::make_shared<Work>(cudaGraphNodeTypeGraph));
  moves ? require(child->is_retained()) : child->require_clonable();
  content.bodies = {moves ? child : child->clone()};
  if (moves) child->release();
  return content;
}

NodeContent conditional_content(const cudaConditionalNodeParams& given) {
  const auto condition = find<Condition>(as_pointer(given.handle));
  require(!condition->has_node && given.size > 0);
  require(given.type == cudaGraphCondTypeSwitch ||
          (given.type == cudaGraphCondTypeIf && given.size <= 2) ||
          (given.type == cudaGraphCondTypeWhile && given.size == 1));
  NodeContent content(std::make_shared<ConditionalWork>(condition, given.type));
  while (content.bodies.size() < given.size) content.bodies.push_back(std::make_shared<Graph>());
  return content;
}

NodeContent content_from(cudaGraphNodeParams& given) {
  switch (given.type) {
    case cudaGraphNodeTypeKernel: {
      const auto& own = given.kernel;
      const cudaKernelNodeParams kernel{own.func,           own.gridDim,      own.blockDim,
                                        own.sharedMemBytes, own.kernelParams, own.extra};
      return kernel_work(&kernel);
    }
    case cudaGraphNodeTypeMemcpy: return copy_work(&given.memcpy.copyParams);
    case cudaGraphNodeTypeMemset: {
      const auto& own = given.memset;
      const cudaMemsetParams fill{own.dst,         own.pitch, own.value,
                                  own.elementSize, own.width, own.height};
      return fill_work(&fill);
    }
    case cudaGraphNodeTypeHost: {
      const cudaHostNodeParams host{given.host.fn, given.host.userData};
      return host_work(&host);
    }
    case cudaGraphNodeTypeGraph:
      return child_content(given.graph.graph,
                           given.graph.ownership == cudaGraphChildGraphOwnershipMove);
    case cudaGraphNodeTypeEmpty: return empty_work();
    case cudaGraphNodeTypeWaitEvent: return wait_work(given.eventWait.event);
    case cudaGraphNodeTypeEventRecord: return record_work(given.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc: {
      cudaMemAllocNodeParams wanted{.poolProps = given.alloc.poolProps,
                                    .bytesize = given.alloc.bytesize};
      const WorkPtr work = std::make_shared<AllocationWork>(wanted);
      given.alloc.dptr = wanted.dptr;
      return work;
    }
    case cudaGraphNodeTypeMemFree: return {std::make_shared<FreeWork>(given.free.dptr)};
    case cudaGraphNodeTypeConditional: return conditional_content(given.conditional);
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait: refuse_unsupported("external semaphores");
    default: refuse(cudaErrorInvalidValue);
  }
}

Node& add_node(cudaGraphNode_t* handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
               size_t count, NodeContent content, const cudaGraphEdgeData* edge_data = nullptr) {
  require(handle && (dependencies || count == 0));
  Node& node = find<Graph>(graph)->add(std::move(content.work), {dependencies, count}, edge_data);
  node.bodies = std::move(content.bodies);
  *handle = node.handle<cudaGraphNode_t>();
  return node;
}

void change_node(const std::shared_ptr<Node>& node, NodeContent content) {
  const cudaGraphNodeType type = node->work->type;
  require(content.work->type == type);
  require(type != cudaGraphNodeTypeMemAlloc && type != cudaGraphNodeTypeMemFree &&
              type != cudaGraphNodeTypeConditional,
          cudaErrorNotSupported);
  if (type == cudaGraphNodeTypeKernel && node->work->as<KernelCall>().is_cooperative())
    content.work = kernel_work(&content.work->as<KernelCall>().parameters(), true);
  node->work = std::move(content.work);
  node->bodies = std::move(content.bodies);
}

void change_node(cudaGraphNode_t node, NodeContent content) {
  change_node(find<Node>(node), std::move(content));
}

void change_node(cudaGraphExec_t executable, cudaGraphNode_t node, NodeContent content) {
  for (const auto& body : content.bodies) std::ignore = body->in_order();
  change_node(instantiated_node(executable, node), std::move(content));
}

template <class T>
const T& work_of(cudaGraphNode_t node) {
  return find<Node>(node)->work->as<T>();
}

cudaEvent_t event_of(cudaGraphNode_t node, cudaGraphNodeType type) {
  const auto& work = work_of<EventWork>(node);
  require(work.type == type);
  return work.event->handle<cudaEvent_t>();
}

void set_cooperative(const std::shared_ptr<Node>& node, bool cooperative) {
  const WorkPtr before = node->work;
  node->work = kernel_work(&before->as<KernelCall>().parameters(), cooperative);
}

}  // namespace

/// Defines the functions that add a kind of node, change one, and change one in an executable
/// graph. They end with the same parameters, of which `content` is an expression.
#define NODE_STAND_INS(add, change, change_instantiated, content, ...)                           \
  STAND_IN(add, cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,   \
           size_t count, __VA_ARGS__) {                                                          \
    add_node(node, graph, dependencies, count, content);                                         \
  }                                                                                              \
  STAND_IN(change, cudaGraphNode_t node, __VA_ARGS__) { change_node(node, content); }            \
  STAND_IN(change_instantiated, cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__) { \
    change_node(executable, node, content);                                                      \
  }

NODE_STAND_INS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams,
               cudaGraphExecKernelNodeSetParams, kernel_work(given),
               const cudaKernelNodeParams* given)

NODE_STAND_INS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams,
               cudaGraphExecMemcpyNodeSetParams, copy_work(given), const cudaMemcpy3DParms* given)

NODE_STAND_INS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
               cudaGraphExecMemcpyNodeSetParams1D, linear_copy(to, from, size, kind), void* to,
               const void* from, size_t size, cudaMemcpyKind kind)

NODE_STAND_INS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
               cudaGraphExecMemcpyNodeSetParamsToSymbol,
               copy_to_symbol(symbol, from, size, offset, kind), const void* symbol,
               const void* from, size_t size, size_t offset, cudaMemcpyKind kind)

NODE_STAND_INS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
               cudaGraphExecMemcpyNodeSetParamsFromSymbol,
               copy_from_symbol(to, symbol, size, offset, kind), void* to, const void* symbol,
               size_t size, size_t offset, cudaMemcpyKind kind)

NODE_STAND_INS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams,
               cudaGraphExecMemsetNodeSetParams, fill_work(given), const cudaMemsetParams* given)

NODE_STAND_INS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
               host_work(given), const cudaHostNodeParams* given)

NODE_STAND_INS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent,
               cudaGraphExecEventRecordNodeSetEvent, record_work(event), cudaEvent_t event)

NODE_STAND_INS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent,
               cudaGraphExecEventWaitNodeSetEvent, wait_work(event), cudaEvent_t event)

STAND_IN(cudaGraphAddEmptyNode, cudaGraphNode_t* node, cudaGraph_t graph,
         const cudaGraphNode_t* dependencies, size_t count) {
  add_node(node, graph, dependencies, count, empty_work());
}

STAND_IN(cudaGraphAddChildGraphNode, cudaGraphNode_t* node, cudaGraph_t graph,
         const cudaGraphNode_t* dependencies, size_t count, cudaGraph_t child) {
  add_node(node, graph, dependencies, count, child_content(child));
}

STAND_IN(cudaGraphExecChildGraphNodeSetParams, cudaGraphExec_t executable, cudaGraphNode_t node,
         cudaGraph_t child) {
  change_node(executable, node, child_content(child));
}

STAND_IN(cudaGraphAddMemAllocNode, cudaGraphNode_t* node, cudaGraph_t graph,
         const cudaGraphNode_t* dependencies, size_t count, cudaMemAllocNodeParams* given) {
  add_node(node, graph, dependencies, count, {std::make_shared<AllocationWork>(pointee(given))});
}

STAND_IN(cudaGraphAddMemFreeNode, cudaGraphNode_t* node, cudaGraph_t graph,
         const cudaGraphNode_t* dependencies, size_t count, void* address) {
  add_node(node, graph, dependencies, count, {std::make_shared<FreeWork>(address)});
}

STAND_IN(cudaGraphAddNode, cudaGraphNode_t* handle, cudaGraph_t graph,
         const cudaGraphNode_t* dependencies, const cudaGraphEdgeData* edge_data, size_t count,
         cudaGraphNodeParams* given) {
  require(pointee(given).type != cudaGraphNodeTypeGraph || given->graph.graph != graph);
  Node& node = add_node(handle, graph, dependencies, count, content_from(*given), edge_data);
  if (given->type != cudaGraphNodeTypeConditional) return;
  node.work->as<ConditionalWork>().condition->has_node = true;
  for (const auto& body : node.bodies) node.body_handles.push_back(body->handle<cudaGraph_t>());
  given->conditional.phGraph_out = node.body_handles.data();
}

STAND_IN(cudaGraphNodeSetParams, cudaGraphNode_t node, cudaGraphNodeParams* given) {
  change_node(node, content_from(pointee(given)));
}

STAND_IN(cudaGraphExecNodeSetParams, cudaGraphExec_t executable, cudaGraphNode_t node,
         cudaGraphNodeParams* given) {
  change_node(executable, node, content_from(pointee(given)));
}

STAND_IN(cudaGraphKernelNodeGetParams, cudaGraphNode_t node, cudaKernelNodeParams* result) {
  pointee(result) = work_of<KernelCall>(node).parameters();
}

STAND_IN(cudaGraphMemcpyNodeGetParams, cudaGraphNode_t node, cudaMemcpy3DParms* result) {
  pointee(result) = work_of<Copy>(node).parameters;
}

STAND_IN(cudaGraphMemsetNodeGetParams, cudaGraphNode_t node, cudaMemsetParams* result) {
  pointee(result) = work_of<Fill>(node).parameters;
}

STAND_IN(cudaGraphHostNodeGetParams, cudaGraphNode_t node, cudaHostNodeParams* result) {
  pointee(result) = work_of<HostFunction>(node).parameters;
}

STAND_IN(cudaGraphMemAllocNodeGetParams, cudaGraphNode_t node, cudaMemAllocNodeParams* result) {
  pointee(result) = work_of<AllocationWork>(node).parameters;
}

STAND_IN(cudaGraphMemFreeNodeGetParams, cudaGraphNode_t node, void* address) {
  pointee(static_cast<void**>(address)) = work_of<FreeWork>(node).allocation->address;
}

STAND_IN(cudaGraphEventRecordNodeGetEvent, cudaGraphNode_t node, cudaEvent_t* event) {
  pointee(event) = event_of(node, cudaGraphNodeTypeEventRecord);
}

STAND_IN(cudaGraphEventWaitNodeGetEvent, cudaGraphNode_t node, cudaEvent_t* event) {
  pointee(event) = event_of(node, cudaGraphNodeTypeWaitEvent);
}

STAND_IN(cudaGraphChildGraphNodeGetGraph, cudaGraphNode_t handle, cudaGraph_t* child) {
  const auto node = find<Node>(handle);
  require(node->work->type == cudaGraphNodeTypeGraph);
  pointee(child) = node->bodies[0]->handle<cudaGraph_t>();
}

STAND_IN(cudaGraphKernelNodeGetAttribute, cudaGraphNode_t node, cudaLaunchAttributeID id,
         cudaLaunchAttributeValue* value) {
  const bool cooperative = work_of<KernelCall>(node).is_cooperative();
  pointee(value) = find<Node>(node)->attributes[id];
  if (id == cudaLaunchAttributeCooperative) value->cooperative = cooperative ? 1 : 0;
}

STAND_IN(cudaGraphKernelNodeSetAttribute, cudaGraphNode_t handle, cudaLaunchAttributeID id,
         const cudaLaunchAttributeValue* value) {
  const auto node = find<Node>(handle);
  require(node->work->type == cudaGraphNodeTypeKernel);
  require_supported(id, pointee(value));
  if (id == cudaLaunchAttributeCooperative) set_cooperative(node, value->cooperative != 0);
  node->attributes[id] = *value;
}

STAND_IN(cudaGraphKernelNodeCopyAttributes, cudaGraphNode_t to, cudaGraphNode_t from) {
  set_cooperative(find<Node>(to), work_of<KernelCall>(from).is_cooperative());
  find<Node>(to)->attributes = find<Node>(from)->attributes;
}

}  // namespace kp::runtime
