#pragma once

#include <map>
#include <span>
#include <vector>

#include "backends/cpu/engine/known_memory.hpp"
#include "backends/cpu/runtime/stream.hpp"

namespace kp::runtime {

class Graph;

/// The value that a conditional node tests. Its handle is that value's address, to which a kernel's
/// cudaGraphSetConditional writes.
struct Condition final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;
  Condition() : Object(&value) {}

  uint32_t value = 0;
  std::optional<uint32_t> value_at_launch;
  bool has_node = false;
  engine::KnownMemory known{&value, sizeof value};
};

struct ConditionalWork final : Work {
  ConditionalWork(std::shared_ptr<Condition> its_condition, cudaGraphConditionalNodeType its_form)
      : Work(cudaGraphNodeTypeConditional), condition(std::move(its_condition)), form(its_form) {}

  std::shared_ptr<Condition> condition;
  cudaGraphConditionalNodeType form;
};

struct Node final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;

  WorkPtr work;
  /// A child graph, or the branches of a conditional node.
  std::vector<std::shared_ptr<Graph>> bodies;
  std::vector<cudaGraph_t> body_handles;  ///< what a conditional node's creator is pointed to
  LaunchAttributes attributes;
  bool is_enabled = true;
  Graph* graph = nullptr;
  size_t index = 0;                    ///< in its graph
  cudaGraphNode_t original = nullptr;  ///< of which it is a clone
};

class Graph final : public Object {
 public:
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;

  struct Edge {
    Node* from;
    Node* to;
    cudaGraphEdgeData data;  ///< only read back: each edge waits for all of its node's work
  };

  /// Refuses a node of another graph.
  [[nodiscard]] Node& node(cudaGraphNode_t handle) const;
  /// Refuses those too, and a node that is there twice.
  [[nodiscard]] std::vector<cudaGraphNode_t> checked_nodes(const cudaGraphNode_t* handles,
                                                           size_t count) const;

  Node& add(WorkPtr work, std::span<const cudaGraphNode_t> dependencies,
            const cudaGraphEdgeData* edge_data = nullptr);
  void remove(Node& node);

  /// Its bodies are cloned too.
  [[nodiscard]] std::shared_ptr<Graph> clone() const;
  /// This graph's clone of a node, or null.
  [[nodiscard]] Node* clone_of(cudaGraphNode_t original) const;

  /// For each node, the indices of those that it directly follows.
  [[nodiscard]] std::vector<std::vector<size_t>> predecessors() const;
  /// For each node, whether it is one of these or comes before one.
  [[nodiscard]] std::vector<bool> ancestors_of(std::span<const cudaGraphNode_t> last) const;
  /// Its nodes, each after those that it depends on. Refuses a cycle.
  [[nodiscard]] std::vector<std::shared_ptr<Node>> in_order() const;
  /// Its nodes, and those of their bodies at any depth.
  [[nodiscard]] std::vector<Node*> all_nodes() const;

  /// CUDA neither clones nor nests a graph that allocates, frees or has a condition.
  void require_clonable() const;

  std::vector<std::shared_ptr<Node>> nodes;
  std::vector<Edge> edges;
  std::vector<std::shared_ptr<Condition>> conditions;
  /// With the number of references that it has to each.
  std::map<std::shared_ptr<Object>, uint64_t> user_objects;
};

/// The node of an executable graph that was made from `original`.
std::shared_ptr<Node> instantiated_node(cudaGraphExec_t executable, cudaGraphNode_t original);

}  // namespace kp::runtime
