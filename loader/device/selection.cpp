#include "device/selection.hpp"

#include <atomic>
#include <charconv>
#include <mutex>

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

std::atomic<Device*> started;

Device* start_device() {
  const DeviceRequest request = DeviceRequest::from_environment();
  if (request.kind != DeviceKind::cpu) {
    const CudaSystem system = CudaSystem::query();
    if (const auto gpu = request.choose(system)) return start_cuda_device(*gpu);
    fmt::print(stderr, "kernport: {}; kernels run on the CPU (KERNPORT_DEVICE=cpu hides this)\n",
               system.absence());
  }
  return start_cpu_device();
}

}  // namespace

DeviceRequest DeviceRequest::from_environment() {
  const std::string text = environment("KERNPORT_DEVICE");
  if (text.empty()) return {};
  if (text == "cpu") return {DeviceKind::cpu};
  if (text == "cuda") return {DeviceKind::cuda};
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    int index = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + prefix.size(), end, index);
    if (parsed.ec == std::errc() && parsed.ptr == end && index >= 0) {
      return {DeviceKind::cuda, index};
    }
  }
  fail(KP_DEVICE_ERROR, "KERNPORT_DEVICE is \"{}\". Set it to cpu, cuda or cuda:N.", text);
}

std::optional<Gpu> DeviceRequest::choose(const CudaSystem& system) const {
  if (kind == DeviceKind::cpu || (!kind && system.gpus.empty())) return std::nullopt;
  if (system.gpus.empty()) {
    fail(KP_DEVICE_ERROR, "KERNPORT_DEVICE asks for a GPU, but {}. Unset it, or set it to cpu.",
         system.absence());
  }
  if (static_cast<size_t>(index) >= system.gpus.size()) {
    fail(KP_DEVICE_ERROR, "KERNPORT_DEVICE asks for cuda:{}, but this machine has {}, from cuda:0.",
         index, counted(system.gpus.size(), "GPU"));
  }
  return system.gpus[static_cast<size_t>(index)];
}

Device* started_device() { return started.load(std::memory_order_acquire); }

Device& current_device() {
  if (Device* device = started_device()) return *device;
  static std::mutex mutex;
  const std::scoped_lock guard(mutex);
  if (!started_device()) started = start_device();
  return *started_device();
}

}  // namespace kp
