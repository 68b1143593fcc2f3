#include "device/selection.hpp"

#include <nvtx3/nvToolsExt.h>

#include <map>
#include <mutex>

#include "cuda/system.hpp"
#include "device/backends.hpp"
#include "support/error.hpp"
#include "support/lasting.hpp"

namespace kp {
namespace {

const CudaSystem& cuda_system() {
  static const auto* const system = new CudaSystem(query_cuda_system());
  return *system;
}

struct StartedDevices : std::map<std::pair<DeviceKind, int>, Device*> {};

template <class Start>
Device& device_once(DeviceKind kind, int index, Start start) {
  const Exclusive<StartedDevices> all;
  nvtxInitialize(nullptr);  // the first launch would, but with no guard against a fork
  Device*& device = (*all)[{kind, index}];
  if (!device || device->is_lost()) device = start();
  return *device;
}

Device& gpu_device(const Gpu& gpu) {
  return device_once(DeviceKind::cuda, gpu.index, [&] { return backends.start_gpu(gpu); });
}

Device& cpu_device(int index) {
  return device_once(DeviceKind::cpu, index, [&] { return backends.start_cpu(index); });
}

}  // namespace

Device& find_device(const DeviceRequest& request) {
  if (request.kind != DeviceKind::cpu) {
    if (const auto gpu = request.choose(cuda_system())) return gpu_device(*gpu);
  }
  if (request.index > 0 && request.index >= cpu_devices_asked_for()) {
    fail(KP_DEVICE_ERROR, "there is no cpu:{}. Set KERNPORT_CPU_DEVICES to {} or more.",
         request.index, int64_t{request.index} + 1);
  }
  return cpu_device(request.index);
}

std::vector<Device*> list_devices() {
  std::vector<Device*> devices;
  if (first_device().kind() == DeviceKind::cuda) {
    for (const Gpu& gpu : cuda_system().gpus) devices.push_back(&gpu_device(gpu));
  }
  const int count = std::max(cpu_devices_asked_for(), devices.empty() ? 1 : 0);
  for (int index = 0; index < count; ++index) devices.push_back(&cpu_device(index));
  return devices;
}

std::vector<Device*> gpus_in_use() {
  std::vector<Device*> gpus;
  const Exclusive<StartedDevices> all;
  for (const auto& [key, device] : *all) {
    if (device && key.first == DeviceKind::cuda && device->is_in_use() && !device->is_lost())
      gpus.push_back(device);
  }
  return gpus;
}

Device& first_device() {
  Device* old = started_device;
  if (old && !old->is_lost()) return *old;
  const DeviceRequest request =
      old ? DeviceRequest{old->kind(), old->identity().index} : DeviceRequest::from_environment();
  Device& device = find_device(request);
  if (!started_device.exchange(&device) && !request.kind && device.kind() == DeviceKind::cpu)
    announce_cpu(cuda_system());
  return device;
}

}  // namespace kp
