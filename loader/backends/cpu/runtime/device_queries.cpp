// What a kernel asks of CUDA's runtime about the device and about other kernels.
#include <cstring>
#include <map>

#include "backends/cpu/engine/known_memory.hpp"
#include "backends/cpu/engine/units/call.hpp"
#include "backends/cpu/runtime/code.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/runtime.hpp"

namespace kp::runtime {
namespace {

using engine::units::Call;

template <class Signature>
Signature* stand_in_named(const char* name) {
  return reinterpret_cast<Signature*>(find_function(name));
}

/// Calls a stand-in whose first parameter is its answer, and gives that to the kernel. A failure
/// becomes the last error of the kernel's thread, and not of the host's.
template <class Answer, class... Arguments>
uint64_t answer_query(const Call& call, const char* name, Arguments... arguments) {
  const cudaError_t of_host = stand_in_named<cudaError_t()>("cudaPeekAtLastError")();
  Answer answer{};
  const cudaError_t error =
      stand_in_named<cudaError_t(Answer*, Arguments...)>(name)(&answer, arguments...);
  set_last_error(of_host);
  if (error == cudaSuccess) call.write(call[0], answer);
  return call.report(error);
}

/// The same for a query whose second argument is a kernel.
template <class Answer, class... Arguments>
uint64_t answer_about_kernel(const Call& call, const char* name, Arguments... arguments) {
  struct Handle {
    explicit Handle(const engine::Kernel& kernel) {
      const Locked locked;
      function = std::make_shared<Function>(kernel);
    }
    ~Handle() {
      const Locked locked;
      function.reset();
    }
    std::shared_ptr<Function> function;
  } const handle(call.kernel(1));
  return answer_query<Answer>(call, name, handle.function->template handle<const void*>(),
                              arguments...);
}

uint64_t query_occupancy(const Call& call) {
  return answer_about_kernel<int>(call, "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
                                  static_cast<int>(call[2]), size_t{call[3]});
}

struct ErrorTexts : std::map<const char*, engine::KnownMemory> {};

/// Lets kernels read one of the runtime's own strings.
uint64_t readable_text(const char* text) {
  const Locked locked;
  lasting<ErrorTexts>().try_emplace(text, text, std::strlen(text) + 1, false);
  return reinterpret_cast<uint64_t>(text);
}

constexpr auto device_queries = std::to_array<engine::units::NamedFunction>({
    {"__cudaCDP2GetDevice",
     [](const Call& call) { return answer_query<int>(call, "cudaGetDevice"); }},
    {"__cudaCDP2GetDeviceCount",
     [](const Call& call) { return answer_query<int>(call, "cudaGetDeviceCount"); }},
    {"__cudaCDP2RuntimeGetVersion",
     [](const Call& call) { return answer_query<int>(call, "cudaRuntimeGetVersion"); }},
    {"__cudaCDP2DeviceGetCacheConfig",
     [](const Call& call) {
       return answer_query<cudaFuncCache>(call, "cudaDeviceGetCacheConfig");
     }},
    {"__cudaCDP2DeviceGetSharedMemConfig",
     [](const Call& call) {
       return answer_query<cudaSharedMemConfig>(call, "cudaDeviceGetSharedMemConfig");
     }},
    {"__cudaCDP2DeviceGetLimit",
     [](const Call& call) {
       return answer_query<size_t>(call, "cudaDeviceGetLimit", static_cast<cudaLimit>(call[1]));
     }},
    {"__cudaCDP2DeviceGetAttribute",
     [](const Call& call) {
       return answer_query<int>(call, "cudaDeviceGetAttribute",
                                static_cast<cudaDeviceAttr>(call[1]), static_cast<int>(call[2]));
     }},
    {"__cudaCDP2FuncGetAttributes",
     [](const Call& call) {
       return answer_about_kernel<cudaFuncAttributes>(call, "cudaFuncGetAttributes");
     }},
    {"__cudaCDP2OccupancyMaxActiveBlocksPerMultiprocessor", query_occupancy},
    {"__cudaCDP2OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", query_occupancy},
    {"__cudaCDP2GetErrorName",
     [](const Call& call) {
       return readable_text(cudaGetErrorName(static_cast<cudaError_t>(call[0])));
     }},
    {"__cudaCDP2GetErrorString",
     [](const Call& call) {
       return readable_text(cudaGetErrorString(static_cast<cudaError_t>(call[0])));
     }},
});

[[maybe_unused]] const bool has_device_queries =
    (engine::units::supply_queries(device_queries), true);

}  // namespace
}  // namespace kp::runtime
