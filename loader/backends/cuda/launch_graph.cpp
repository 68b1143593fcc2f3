#include "backends/cuda/launch_graph.hpp"

#include "backends/cuda/descriptors.hpp"
#include "device/stub_failure.hpp"
#include "device/thread_state.hpp"
#include "support/file.hpp"

namespace kp {
namespace {

constexpr int most_launch_graphs = 256;       // each takes about 100 KiB of the GPU's memory
constexpr size_t most_argument_bytes = 2048;  // at twice that, a graph gains nothing
constexpr uint32_t most_local_bytes = 1024;   // for more, the driver may reserve memory at once

/// The gain has been measured from Hopper and CUDA 13 on. Nsight Systems, which is injected,
/// would show a graph without its kernel.
bool gains_by_graphs(const Gpu& gpu) {
  const std::string blocking = environment("CUDA_LAUNCH_BLOCKING");
  const bool is_hopper_or_later = gpu.properties.clusters;
  return is_hopper_or_later && driver_cuda() >= 13000 &&
         environment("CUDA_INJECTION64_PATH").empty() && (blocking.empty() || blocking == "0");
}

}  // namespace

LaunchGraphs::LaunchGraphs(Device& device, Context& context, const Gpu& gpu)
    : device_(device),
      context_(context),
      are_wanted_(environment_switch("KERNPORT_LAUNCH_GRAPHS", gains_by_graphs(gpu))) {}

std::unique_ptr<Shortcut> LaunchGraphs::make(const ReadyKernel& kernel, size_t parameters,
                                             size_t bytes) {
  if (!are_wanted_ || count_ >= most_launch_graphs || bytes > most_argument_bytes ||
      kernel.local_memory > most_local_bytes || kernel.limits.needs_cluster ||
      kernel.limits.required.cluster[0] != 0)
    return nullptr;
  auto graph = std::make_unique<LaunchGraph>(*this);
  return graph->instantiate(kernel, parameters) ? std::move(graph) : nullptr;
}

bool LaunchGraphs::is_one_threads() {
  constexpr auto relaxed = std::memory_order_relaxed;
  constexpr int calm = 32;
  const void* thread = &own_thread();
  if (rarely(last_thread_.load(relaxed) != thread) && last_thread_.exchange(thread, relaxed))
    launches_to_calm_.store(calm, relaxed);
  const int left = launches_to_calm_.load(relaxed);
  if (rarely(left > 0)) launches_to_calm_.store(left - 1, relaxed);
  return left == 0;
}

LaunchGraph::LaunchGraph(LaunchGraphs& all)
    : kp_host(common_host()),
      all_(all),
      context_(all.context_.get()),
      end_(all.device_, all.context_, CudaEvent::Use::other) {
  launch_cuda = replay;
  ++all_.count_;
}

LaunchGraph::~LaunchGraph() {
  --all_.count_;
  release_quietly(all_.context_, [this] {
    if (executable_) Driver::get().executable_destroy(executable_);
    if (graph_) Driver::get().graph_destroy(graph_);
  });
}

bool LaunchGraph::instantiate(const ReadyKernel& kernel, size_t parameters) {
  kp_launch least{.grid = {1, 1, 1}, .function = kernel.function};
  for (size_t axis = 0; axis < 3; ++axis)
    least.block[axis] = std::max(kernel.limits.required.block[axis], 1U);
  std::array<std::byte, most_argument_bytes> zeros{};
  std::vector<void*> arguments(parameters, zeros.data());
  const auto node = describe_kernel(least, arguments.data());
  const RelaxedScope scope(all_.context_);
  const Driver& driver = Driver::get();
  return driver.graph_create(&graph_, 0) == CUDA_SUCCESS &&
         driver.add_kernel_node(&node_, graph_, nullptr, 0, &node) == CUDA_SUCCESS &&
         driver.graph_instantiate(&executable_, graph_, 0) == CUDA_SUCCESS;
}

bool LaunchGraph::try_run(kp_launch& launch, const StubCall& call, const Target& stream) {
  if (rarely(LaunchAttributes(launch).size() > 0) || rarely(!all_.is_one_threads())) return false;
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (rarely(!guard) || rarely(!suits(stream))) return false;
  launches_to_move_ = std::max(launches_to_move_ - 1, 0);
  if (rarely(stream.handle != stream_ || stream.keeper != keeper_) && !move_to(stream))
    return false;
  launch.host = this;
  check_stub(launch, call(launch));
  is_marked_ = stream.is_foreign;
  if (rarely(is_marked_))
    check_cuda(Driver::get().event_record(end(), stream_), "marking a launch");
  return true;
}

/// What the driver refuses for a node, a plain launch names the cause of.
[[gnu::hot]] int32_t LaunchGraph::replay(const kp_launch* launch, void** arguments) {
  const auto& own = *static_cast<const LaunchGraph*>(launch->host);
  const auto node = describe_kernel(*launch, arguments);
  const Driver& driver = Driver::get();
  if (rarely(driver.set_kernel_node(own.executable_, own.node_, &node) != CUDA_SUCCESS))
    return launch_plainly(launch, arguments);
  return static_cast<int32_t>(driver.graph_launch(own.executable_, own.stream_));
}

/// A graph's launch would ruin a capture. A node keeps its own context and its own policy for the
/// L2 cache, where a kernel takes its stream's. A green context has only some of the
/// multiprocessors.
bool LaunchGraph::suits(const Target& stream) const {
  const Driver& driver = Driver::get();
  CUstreamAttrValue policy;
  if (rarely(!CaptureState(stream.handle).is_clear()) ||
      rarely(driver.stream_attribute(stream.handle, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                                     &policy) != CUDA_SUCCESS) ||
      rarely(policy.accessPolicyWindow.num_bytes > 0))
    return false;
  CUcontext context = nullptr;
  return usually(stream.keeper != nullptr) ||
         (driver.stream_context(stream.handle, &context) == CUDA_SUCCESS && context == context_);
}

[[gnu::noinline]] bool LaunchGraph::move_to(const Target& stream) {
  constexpr int launches_between_moves = 64;
  if (launches_to_move_ > 0) return false;
  launches_to_move_ = launches_between_moves;
  const RelaxedMode mode;
  const bool is_idle =
      is_marked_ ? end_.done()
                 : CaptureState(stream_).is_clear() && is_done(Driver::get().stream_query(stream_));
  if (!is_idle) return false;
  is_marked_ = true;
  stream_ = stream.handle;
  keeper_ = stream.keeper;
  return true;
}

}  // namespace kp
