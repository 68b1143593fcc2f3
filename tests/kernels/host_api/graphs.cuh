// Graphs that are built node by node.
#pragma once

#include <atomic>
#include <thread>

#include "expect.cuh"

using Nodes = std::vector<cudaGraphNode_t>;

cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

cudaGraphNode_t add_append(cudaGraph_t graph, int* x, int digit, const Nodes& after = {}) {
  void* arguments[] = {&x, &digit};
  const cudaKernelNodeParams kernel{(void*)append, 1, 1, 0, arguments};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel));
  return node;
}

// What one launch makes of a zero.
int digits_from(cudaGraphExec_t executable, int* x) {
  OK(cudaMemset(x, 0, sizeof(int)));
  OK(cudaGraphLaunch(executable, nullptr));
  return fetched(x)[0];
}

Ints nodes_edges_and_roots(cudaGraph_t graph) {
  size_t nodes = 99, edges = 99, roots = 99;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  return {int(nodes), int(edges), int(roots)};
}

CASE(graph_edges) {
  int* x = on_device({0});
  cudaGraph_t graph = new_graph(), clone;
  cudaGraphNode_t one = add_append(graph, x, 1), two = add_append(graph, x, 2, {one});
  cudaGraphNode_t three = add_append(graph, x, 3), found[3];
  OK(cudaGraphAddDependencies(graph, &three, &one, nullptr, 1));
  GIVES(cudaErrorInvalidValue, cudaGraphAddDependencies(graph, &three, &one, nullptr, 1));
  SAME(nodes_edges_and_roots(graph), {3, 2, 1});
  size_t count = 3;
  OK(cudaGraphNodeGetDependentNodes(one, found, nullptr, &count));
  SAME(count == 1 && found[0] == two && !found[2], true);
  cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphClone(&clone, graph));
  GIVES(cudaErrorInvalidValue, cudaGraphAddEmptyNode(found, clone, &one, 1));
  OK(cudaGraphNodeFindInClone(found, two, clone));
  OK(cudaGraphDestroyNode(found[0]));
  SAME(digits_from(instantiated(clone), x), 31);

  cudaGraphExec_t cyclic;
  OK(cudaGraphAddDependencies(graph, &two, &three, nullptr, 1));
  GIVES(cudaErrorInvalidValue, cudaGraphInstantiate(&cyclic, graph));
  OK(cudaGraphRemoveDependencies(graph, &one, &two, nullptr, 1));
  GIVES(cudaErrorInvalidValue, cudaGraphRemoveDependencies(graph, &one, &two, nullptr, 1));
  SAME(digits_from(instantiated(graph), x), 231);
  OK(cudaGraphDestroy(graph));
  SAME(digits_from(executable, x), 312);
  OK(cudaGraphExecDestroy(executable));
}

CASE(graph_nodes) {
  int *x = on_device({0, 0, 0}), *host = nullptr;
  OK(cudaMallocHost(&host, 12));
  cudaGraph_t graph = new_graph(), child = new_graph();
  cudaGraphNode_t fill, nested, copy, call, record;
  const cudaEvent_t event = new_event();
  cudaMemsetParams fours{x, 0, 4, 4, 2, 1};
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &fours));
  add_append(child, x, 2);
  OK(cudaGraphAddChildGraphNode(&nested, graph, &fill, 1, child));
  add_append(child, x, 9);
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &nested, 1, host, x, 12, cudaMemcpyDeviceToHost));
  const cudaHostNodeParams negate{[](void* data) { *static_cast<int*>(data) *= -1; }, host};
  OK(cudaGraphAddHostNode(&call, graph, &copy, 1, &negate));
  OK(cudaGraphAddEventRecordNode(&record, graph, &call, 1, event));
  OK(cudaGraphLaunch(instantiated(graph), new_stream()));
  OK(cudaEventSynchronize(event));
  SAME(Ints(host, host + 3), {-42, 4, 0});
  cudaGraphNodeType type;
  cudaKernelNodeParams kernel;
  OK(cudaGraphNodeGetType(nested, &type));
  SAME(type, cudaGraphNodeTypeGraph);
  GIVES(cudaErrorInvalidValue, cudaGraphKernelNodeGetParams(fill, &kernel));
  OK(cudaGraphKernelNodeGetParams(add_append(graph, x, 8), &kernel));
  SAME(*static_cast<int*>(kernel.kernelParams[1]), 8);
  fours.elementSize = 3;
  GIVES(cudaErrorInvalidValue, cudaGraphMemsetNodeSetParams(fill, &fours));
  GIVES(cudaErrorInvalidValue,
        cudaGraphMemcpyNodeSetParams1D(copy, host, x, 16, cudaMemcpyDefault));
}

CASE(graph_updates) {
  int* x = on_device({0});
  cudaGraph_t graph = new_graph(), other = new_graph(), unlike = new_graph();
  cudaGraphNode_t first = add_append(graph, x, 1), second = add_append(graph, x, 2, {first});
  const cudaGraphExec_t executable = instantiated(graph);
  int digit = 7;
  void* arguments[] = {&x, &digit};
  const cudaKernelNodeParams kernel{(void*)append, 1, 1, 0, arguments};
  OK(cudaGraphKernelNodeSetParams(first, &kernel));
  OK(cudaGraphExecKernelNodeSetParams(executable, second, &kernel));
  SAME(digits_from(executable, x), 17);
  SAME(digits_from(instantiated(graph), x), 72);
  OK(cudaGraphNodeSetEnabled(executable, first, 0));
  SAME(digits_from(executable, x), 7);

  cudaGraphExecUpdateResultInfo outcome;
  cudaGraphNode_t node = add_append(other, x, 3);
  GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, other, &outcome));
  SAME(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
  add_append(other, x, 4, {node});
  OK(cudaGraphExecUpdate(executable, other, &outcome));
  SAME(digits_from(executable, x), 4);
  OK(cudaGraphNodeSetEnabled(executable, first, 1));
  SAME(digits_from(executable, x), 34);
  GIVES(cudaErrorInvalidValue, cudaGraphExecKernelNodeSetParams(executable, node, &kernel));
  OK(cudaGraphAddEmptyNode(&node, unlike, nullptr, 0));
  add_append(unlike, x, 4, {node});
  GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, unlike, &outcome));
  SAME(outcome.result, cudaGraphExecUpdateErrorNodeTypeChanged);
}

CASE(graph_memory) {
  cudaGraph_t graph = new_graph(), freeing = new_graph(), clone;
  cudaMemAllocNodeParams wanted{};
  wanted.poolProps = {cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}};
  wanted.bytesize = 4;
  cudaGraphNode_t node;
  OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &wanted));
  int* x = static_cast<int*>(wanted.dptr);
  const cudaMemsetParams five{x, 0, 5, 4, 1, 1};
  OK(cudaGraphAddMemsetNode(&node, graph, Nodes{node}.data(), 1, &five));
  GIVES(cudaErrorNotSupported, cudaGraphClone(&clone, graph));
  cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphLaunch(executable, nullptr));
  SAME(fetched(x), {5});
  GIVES(cudaErrorInvalidValue, cudaGraphLaunch(executable, nullptr));
  OK(cudaFree(x));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, x));
  OK(cudaGraphLaunch(instantiated(freeing), nullptr));
  OK(cudaGraphExecDestroy(executable));
  executable = instantiated(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphLaunch(executable, nullptr));
  SAME(fetched(x), {5});
}

__global__ void while_below(cudaGraphConditionalHandle condition, const int* x, int limit) {
  cudaGraphSetConditional(condition, *x < limit);
}

CASE(graph_conditions) {
  int* x = on_device({0});
  const auto digits = [&](cudaGraphConditionalNodeType form, unsigned size, unsigned value) {
    cudaGraph_t graph = new_graph();
    cudaGraphNodeParams given{cudaGraphNodeTypeConditional};
    cudaGraphConditionalHandle condition;
    OK(cudaGraphConditionalHandleCreate(&condition, graph, value, cudaGraphCondAssignDefault));
    given.conditional = {condition, form, size};
    cudaGraphNode_t node;
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &given));
    cudaGraph_t* bodies = given.conditional.phGraph_out;
    for (unsigned i = 0; i < size; ++i) node = add_append(bodies[i], x, 1 + i);
    int limit = 500;
    void* arguments[] = {&condition, &x, &limit};
    const cudaKernelNodeParams test{(void*)while_below, 1, 1, 0, arguments};
    OK(cudaGraphAddKernelNode(&node, bodies[size - 1], Nodes{node}.data(), 1, &test));
    const cudaGraphExec_t executable = instantiated(graph);
    digits_from(executable, x);
    return digits_from(executable, x);
  };
  SAME(digits(cudaGraphCondTypeIf, 1, 0), 0);
  SAME(digits(cudaGraphCondTypeIf, 2, 7), 1);
  SAME(digits(cudaGraphCondTypeIf, 2, 0), 2);
  SAME(digits(cudaGraphCondTypeSwitch, 3, 2), 3);
  SAME(digits(cudaGraphCondTypeSwitch, 3, 3), 0);
  SAME(digits(cudaGraphCondTypeWhile, 1, 1), 1111);
}

CASE(user_objects) {
  static std::atomic<int> destroyed;
  cudaUserObject_t object;
  const auto destroy = [](void*) { ++destroyed; };
  OK(cudaUserObjectCreate(&object, &destroyed, destroy, 2, cudaUserObjectNoDestructorSync));
  const cudaGraph_t graph = new_graph();
  OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  OK(cudaUserObjectRelease(object));
  const cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphDestroy(graph));
  SAME(destroyed.load(), 0);
  OK(cudaGraphExecDestroy(executable));
  while (destroyed == 0) std::this_thread::yield();
  SAME(destroyed.load(), 1);
}
