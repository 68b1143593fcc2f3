#include "backends/cuda/cuda_graph.hpp"

#include "backends/cuda/descriptors.hpp"
#include "cuda/errors.hpp"
#include "device/stub_failure.hpp"

namespace kp {
namespace {

constexpr const char* building_graph = "building a graph";

using GraphNodes = std::vector<CUgraphNode>;

/// Turns each piece of work into a node that follows the last.
class Builder final : public Queue {
 public:
  Builder(Device& device, CUcontext context) : Queue(device), context_(context) {
    check_cuda(Driver::get().graph_create(&graph, 0), building_graph);
    host_.launch_cuda = [](const kp_launch* launch, void** arguments) -> int32_t {
      return static_cast<Builder*>(launch->stream)->add_kernel(*launch, arguments);
    };
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): the driver has been found
  ~Builder() override { Driver::get().graph_destroy(graph); }

  void run(kp_launch& launch, const StubCall& call) override {
    launch.host = &host_;
    launch.stream = this;
    check_stub(launch, call(launch));
    last = {added_};
    if (std::ranges::count(kernels, launch.name) == 0) kernels.push_back(launch.name);
  }

  void copy(const Transfer& transfer) override {
    const auto parameters = describe_copy<CUDA_MEMCPY3D>(transfer);
    check_cuda(Driver::get().add_copy_node(&added_, graph, last.data(), last.size(), &parameters,
                                           context_),
               building_graph);
    last = {added_};
  }

  void set(std::byte* address, uint32_t word, size_t word_size, size_t count) override {
    const CUDA_MEMSET_NODE_PARAMS parameters{device_address(address),          0,     word,
                                             static_cast<unsigned>(word_size), count, 1};
    check_cuda(
        Driver::get().add_set_node(&added_, graph, last.data(), last.size(), &parameters, context_),
        building_graph);
    last = {added_};
  }

  CUgraph graph = nullptr;
  GraphNodes last;
  std::vector<const char*> kernels;

 private:
  // NOLINTNEXTLINE(bugprone-exception-escape): the driver has been found
  CUresult add_kernel(const kp_launch& launch, void** arguments) noexcept {
    const auto parameters = describe_kernel(launch, arguments);
    const Driver& driver = Driver::get();
    CUresult status = driver.add_kernel_node(&added_, graph, last.data(), last.size(), &parameters);
    for (const CUlaunchAttribute& attribute : LaunchAttributes(launch)) {
      if (status != CUDA_SUCCESS) break;
      status = driver.set_node_attribute(added_, attribute.id, &attribute.value);
    }
    return status;
  }

  CUcontext context_;
  kp_host host_ = common_host();
  CUgraphNode added_ = nullptr;
};

struct Executable {
  explicit Executable(Context& own) : context(own) {}
  ~Executable() {
    if (graph) release_quietly(context, [this] { Driver::get().executable_destroy(graph); });
  }

  Context& context;
  CUgraphExec graph = nullptr;
  std::vector<const char*> kernels;
  std::mutex mutex;  ///< CUDA's graphs are not safe for threads
};

}  // namespace

Replay compile_cuda_graph(Device& device, Context& context, const std::vector<Node>& nodes) {
  const RelaxedScope building(context);
  Builder builder(device, context.get());
  std::vector<GraphNodes> ends;
  for (const Node& node : nodes) {
    GraphNodes& last = builder.last;
    last.clear();
    for (const size_t index : node.after) {
      last.insert(last.end(), ends[index].begin(), ends[index].end());
    }
    std::ranges::sort(last);
    last.erase(std::unique(last.begin(), last.end()), last.end());
    node.run(builder);
    ends.push_back(last);
  }
  const auto executable = std::make_shared<Executable>(context);
  check_cuda(Driver::get().graph_instantiate(&executable->graph, builder.graph, 0), building_graph);
  executable->kernels = builder.kernels;
  return [executable](Stream& stream) {
    const ContextScope scope(executable->context);
    if (!stream.native()) refuse_if_default_stream_is_barred();
    const std::scoped_lock guard(executable->mutex);
    for (const char* name : executable->kernels) note_launch(name);
    check_cuda(
        Driver::get().graph_launch(executable->graph, static_cast<CUstream>(stream.native())),
        "launching a graph");
  };
}

}  // namespace kp
