// Launches from a file's own host code.
#pragma once

#include <kernport/cpu/faults.hpp>
#include <kernport/cpu/runtime.hpp>
#include <utility>

namespace kernport_cpu {

/// The rewriter turns `kernel<<<grid, block>>>(a, b)` into
/// `Launch([&](auto&... all) { kernel(all...); }, "kernel", grid, block)(a, b)`.
template <class Call>
class Launch {
 public:
  Launch(Call call, const char* name, dim3 grid, dim3 size, size_t shared = 0,
         cudaStream_t = nullptr, uint32_t flags = 0)
      : call_(call),
        launch_{sizeof launch_,
                host_call ? host_call->host : nullptr,
                name,
                {grid.x, grid.y, grid.z},
                {size.x, size.y, size.z},
                shared > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(shared),
                flags} {}

  template <class... Arguments>
  cudaError_t operator()(Arguments... arguments) const {
    if (block) trap("it launches a kernel, which the CPU device cannot do");
    if (!launch_.host) return report(cudaErrorInitializationError);
    const auto thread = [call = call_, arguments...] { call(arguments...); };
    return report(static_cast<cudaError_t>(run_grid(launch_, thread, 0)));
  }

 private:
  Call call_;
  kp_launch launch_;
};

template <class... Parameters, size_t... Index>
inline cudaError_t launch_by_address(void (*kernel)(Parameters...), std::index_sequence<Index...>,
                                     dim3 grid, dim3 size, void** arguments, size_t shared,
                                     uint32_t flags) {
  return Launch(kernel, "a kernel", grid, size, shared, nullptr,
                flags)(*static_cast<Parameters*>(arguments[Index])...);
}

}  // namespace kernport_cpu

// These need the kernel's type, so the rewriter drops a cast of it to void*.
#define KERNPORT_LAUNCH_FUNCTION(name, flags)                                                      \
  template <class... Parameters>                                                                   \
  inline cudaError_t name(void (*kernel)(Parameters...), dim3 grid, dim3 size, void** arguments,   \
                          size_t shared = 0, cudaStream_t = nullptr) {                             \
    return kernport_cpu::launch_by_address(kernel, std::index_sequence_for<Parameters...>(), grid, \
                                           size, arguments, shared, flags);                        \
  }
KERNPORT_LAUNCH_FUNCTION(cudaLaunchKernel, 0)
KERNPORT_LAUNCH_FUNCTION(cudaLaunchCooperativeKernel, KP_LAUNCH_GRID_SYNC)

inline cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }
inline cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }
template <class T>
inline cudaError_t cudaFuncSetAttribute(T*, cudaFuncAttribute, int) {
  return cudaSuccess;
}
template <class T>
inline cudaError_t cudaFuncSetCacheConfig(T*, cudaFuncCache) {
  return cudaSuccess;
}

template <class T>
inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T*) {
  *attributes = {};
  return kernport_cpu::give(&attributes->maxThreadsPerBlock, 1024);
}

/// One block for each core. The toolkit's other occupancy functions build on this.
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*,
                                                                          int, size_t, unsigned) {
  return kernport_cpu::give(blocks, 1);
}
