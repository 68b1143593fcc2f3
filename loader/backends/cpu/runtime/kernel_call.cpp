#include "backends/cpu/runtime/kernel_call.hpp"

#include <cuda.h>

#include <cstring>
#include <thread>

#include "backends/cpu/cores/run_kernel.hpp"
#include "backends/cpu/engine/core/code.hpp"
#include "backends/cpu/runtime/checked_launch.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/memory.hpp"
#include "backends/cpu/runtime/occupancy.hpp"
#include "backends/cpu/runtime/properties.hpp"
#include "backends/cpu/runtime/stream.hpp"
#include "model/launch_limits.hpp"
#include "support/error.hpp"

namespace kp::runtime {
namespace {

Size3 as_size(dim3 size) { return {size.x, size.y, size.z}; }
uint64_t volume_of(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

bool is_within(dim3 size, const Size3& limit) {
  return volume_of(size) > 0 && size.x <= limit[0] && size.y <= limit[1] && size.z <= limit[2];
}

/// The arguments that an `extra` list gives as one block.
std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* bytes = nullptr;
  size_t size = 0;
  for (; *extra; extra += 2) {
    const auto key = reinterpret_cast<uintptr_t>(extra[0]);
    if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      bytes = static_cast<const std::byte*>(extra[1]);
    } else {
      require(key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
      size = pointee(static_cast<const size_t*>(extra[1]));
    }
  }
  return {bytes, bytes ? size : 0};
}

}  // namespace

KernelCall::KernelCall(const cudaKernelNodeParams& given, bool cooperative)
    : Work(cudaGraphNodeTypeKernel),
      function_(find_kernel(given.func)),
      kernel_(function_->kernel()),
      parameters_(given),
      cooperative_(cooperative),
      stack_(stack_of_launch()) {
  if (!kernel_.obstacle.empty())
    fail(KP_LAUNCH_ERROR, "{} cannot run on the CPU: {}", kernel_.name, kernel_.obstacle);
  if (kernel_.declaration->blocks_are_clusters) refuse_unsupported("a grid that counts clusters");
  check_sizes();
  copy_arguments();
}

void KernelCall::check_sizes() const {
  const dim3 block = parameters_.blockDim;
  require(is_within(parameters_.gridDim, Limits::grid) && is_within(block, Limits::block));
  require(volume_of(block) <= max_threads(*function_));
  const Size3& required = kernel_.declaration->required_block;
  require(required[0] == 0 || required == as_size(block));
  require(parameters_.sharedMemBytes <= max_dynamic_shared(*function_));
  if (!cooperative_) return;
  const int resident = properties().multiProcessorCount *
                       blocks_per_core(*function_, volume_of(block), parameters_.sharedMemBytes);
  require(std::cmp_less_equal(volume_of(parameters_.gridDim), resident),
          cudaErrorCooperativeLaunchTooLarge);
}

void KernelCall::copy_arguments() {
  void** given = parameters_.kernelParams;
  require(!given || !parameters_.extra);
  std::span<const std::byte> packed;
  if (parameters_.extra) packed = packed_arguments(parameters_.extra);
  bytes_.resize(kernel_.parameter_bytes);
  addresses_.reserve(kernel_.parameters.size());
  for (const auto& [offset, size] : kernel_.parameters) {
    require(given ? *given != nullptr : offset + size <= packed.size());
    std::memcpy(bytes_.data() + offset, given ? *given++ : packed.data() + offset, size);
    addresses_.push_back(bytes_.data() + offset);
  }
  parameters_.kernelParams = addresses_.data();
  parameters_.extra = nullptr;
}

bool KernelCall::may_wait_for_host() const { return kernel_.code->polls && host_shares_memory(); }

void KernelCall::run() const {
  const engine::Launch launch{.kernel = &kernel_,
                              .grid = as_size(parameters_.gridDim),
                              .block = as_size(parameters_.blockDim),
                              .shared = parameters_.sharedMemBytes,
                              .cooperative = cooperative_,
                              .parameters = bytes_,
                              .reaches_host_memory = reaches_host_memory()};
  std::optional<engine::Fault> fault;
  if (current_checks().any()) {
    fault = run_checked(launch, *function_, stack_);
  } else {
    const Unlocked unlocked;
    fault = run_on_cpu(launch);
  }
  note_unseen_writes();
  // As on a GPU, the launch succeeds and later calls fail.
  if (fault) report_fault(*fault);
}

void require_supported(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  if (id == cudaLaunchAttributeClusterDimension &&
      volume_of({value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}) > 1)
    refuse_unsupported("clusters, which need compute capability 9.0");
  if (id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
      value.deviceUpdatableKernelNode.deviceUpdatable != 0)
    refuse_unsupported("graph nodes that a kernel updates");
}

namespace {

void launch_kernel(const void* function, const cudaLaunchConfig_t& config, void** arguments,
                   bool cooperative) {
  require(config.dynamicSmemBytes <= UINT32_MAX);
  const cudaKernelNodeParams parameters{const_cast<void*>(function), config.gridDim,
                                        config.blockDim,
                                        static_cast<unsigned>(config.dynamicSmemBytes), arguments};
  submit(config.stream, std::make_shared<KernelCall>(parameters, cooperative));
}

/// What <<<>>> has given, while its arguments are evaluated. Those may launch kernels too.
struct PushedConfigurations : std::vector<std::pair<std::thread::id, cudaLaunchConfig_t>> {};

unsigned push_configuration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  const Locked locked;
  lasting<PushedConfigurations>().emplace_back(std::this_thread::get_id(),
                                               cudaLaunchConfig_t{grid, block, shared, stream});
  return 0;
}

cudaError_t pop_configuration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  const Locked locked;
  PushedConfigurations& pushed = lasting<PushedConfigurations>();
  for (auto each = pushed.end(); each != pushed.begin();) {
    const auto [thread, config] = *--each;
    if (thread != std::this_thread::get_id()) continue;
    pushed.erase(each);
    *grid = config.gridDim;
    *block = config.blockDim;
    *shared = config.dynamicSmemBytes;
    *stream = config.stream;
    return cudaSuccess;
  }
  return set_last_error(cudaErrorMissingConfiguration);
}

}  // namespace

STAND_IN(cudaLaunchKernel, const void* function, dim3 grid, dim3 block, void** arguments,
         size_t shared, cudaStream_t stream) {
  launch_kernel(function, {grid, block, shared, stream}, arguments, false);
}

STAND_IN(cudaLaunchCooperativeKernel, const void* function, dim3 grid, dim3 block, void** arguments,
         size_t shared, cudaStream_t stream) {
  launch_kernel(function, {grid, block, shared, stream}, arguments, true);
}

STAND_IN(cudaLaunchKernelExC, const cudaLaunchConfig_t* config, const void* function,
         void** arguments) {
  require(pointee(config).numAttrs == 0 || config->attrs);
  bool cooperative = false;
  std::vector<cudaEvent_t> events;
  for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    const cudaLaunchAttributeValue& value = attribute.val;
    require_supported(attribute.id, value);
    if (attribute.id == cudaLaunchAttributeCooperative) cooperative = value.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent)
      events.push_back(value.programmaticEvent.event);
    if (attribute.id == cudaLaunchAttributeLaunchCompletionEvent)
      events.push_back(value.launchCompletionEvent.event);
  }
  launch_kernel(function, *config, arguments, cooperative);
  for (cudaEvent_t event : events) record_event(event, config->stream);
}

const Symbol launch_symbols[] = {
    {"__cudaPushCallConfiguration", checked(push_configuration)},
    {"__cudaPopCallConfiguration", checked(pop_configuration)},
    {"__cudaLaunchKernel", symbol_cudaLaunchKernel.function,
     symbol_cudaLaunchKernel.per_thread_form},
};

}  // namespace kp::runtime
