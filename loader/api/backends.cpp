// The one place that knows both back ends.
#include "device/backends.hpp"

#include "backends/cpu/cpu_code.hpp"
#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/cpu_host.hpp"
#include "backends/cpu/engine/checking.hpp"
#include "backends/cpu/runtime/runtime.hpp"
#include "backends/cuda/context.hpp"
#include "backends/cuda/cuda_device.hpp"

namespace kp {
namespace {

void run_in_relaxed_mode(const std::function<void()>& function) {
  const RelaxedMode mode;
  function();
}

[[gnu::constructor]] void register_backends() {
  backends = {.start_gpu = start_cuda_device,
              .start_cpu = start_cpu_device,
              .run_beside_captures = run_in_relaxed_mode,
              .cpu_host = cpu_host,
              .forget_cpu_code = runtime::unregister_library,
              .load_cpu_module = load_cpu_module,
              .mark_unwritten = engine::mark_unwritten,
              .mark_written = engine::mark_written,
              .copy_written_state = engine::copy_written_state};
}

}  // namespace
}  // namespace kp
