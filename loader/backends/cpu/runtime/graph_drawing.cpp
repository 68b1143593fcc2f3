// Writes a graph in Graphviz's language.
#include <fmt/format.h>

#include <cstdio>

#include "backends/cpu/runtime/graph.hpp"
#include "backends/cpu/runtime/kernel_call.hpp"

namespace kp::runtime {
namespace {

std::string label_of(const Node& node) {
  switch (node.work->type) {
    case cudaGraphNodeTypeKernel: return node.work->as<KernelCall>().symbol();
    case cudaGraphNodeTypeMemcpy: return "MEMCPY";
    case cudaGraphNodeTypeMemset: return "MEMSET";
    case cudaGraphNodeTypeHost: return "HOST";
    case cudaGraphNodeTypeGraph: return "GRAPH";
    case cudaGraphNodeTypeWaitEvent: return "EVENT_WAIT";
    case cudaGraphNodeTypeEventRecord: return "EVENT_RECORD";
    case cudaGraphNodeTypeMemAlloc: return "MEM_ALLOC";
    case cudaGraphNodeTypeMemFree: return "MEM_FREE";
    case cudaGraphNodeTypeConditional: return "CONDITIONAL";
    default: return "EMPTY";
  }
}

std::string draw_graph(const Graph& graph, const std::string& name) {
  std::string text = fmt::format("subgraph cluster_{0} {{\nlabel=\"{0}\"\n", name);
  for (const auto& node : graph.nodes) {
    text += fmt::format("{0}_{1} [label=\"{1}\\n{2}\"]\n", name, node->index, label_of(*node));
    for (size_t body = 0; body < node->bodies.size(); ++body)
      text += draw_graph(*node->bodies[body], fmt::format("{}_{}_{}", name, node->index, body));
  }
  for (const Graph::Edge& edge : graph.edges)
    text += fmt::format("{0}_{1} -> {0}_{2}\n", name, edge.from->index, edge.to->index);
  return text + "}\n";
}

}  // namespace

STAND_IN(cudaGraphDebugDotPrint, cudaGraph_t graph, const char* path, unsigned /*details*/) {
  require(path);
  const std::string text = "digraph {\n" + draw_graph(*find<Graph>(graph), "graph") + "}\n";
  const Unlocked unlocked;
  std::FILE* file = std::fopen(path, "we");
  require(file, cudaErrorOperatingSystem);
  const bool is_written = std::fputs(text.c_str(), file) >= 0;
  require(std::fclose(file) == 0 && is_written, cudaErrorOperatingSystem);
}

}  // namespace kp::runtime
