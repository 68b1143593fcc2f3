#include "device/selection.hpp"

#include <nvtx3/nvToolsExt.h>

#include <charconv>
#include <map>
#include <mutex>

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr int max_cpu_devices = 64;

std::atomic<Device*> started;

std::optional<int> read_number(std::string_view text) {
  int number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < 0) return std::nullopt;
  return number;
}

std::optional<DeviceRequest> parse(std::string_view text) {
  const size_t colon = text.find(':');
  const auto index = colon == std::string_view::npos ? 0 : read_number(text.substr(colon + 1));
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::cpu}) {
    if (index && text.substr(0, colon) == name_of(kind)) return DeviceRequest{kind, *index};
  }
  return std::nullopt;
}

int cpu_devices_asked_for() {
  const std::string text = environment("KERNPORT_CPU_DEVICES");
  const auto count = text.empty() ? 0 : read_number(text);
  if (count && *count <= max_cpu_devices) return *count;
  fail(KP_DEVICE_ERROR, "KERNPORT_CPU_DEVICES is \"{}\". Set it to a number up to {}.", text,
       max_cpu_devices);
}

const CudaSystem& cuda_system() {
  static const auto* const system = new CudaSystem(CudaSystem::query());
  return *system;
}

struct StartedDevices {
  SpinLock lock;
  std::map<std::pair<DeviceKind, int>, Device*> all;
};

StartedDevices& started_devices() {
  static auto* const instance = new StartedDevices;
  return *instance;
}

template <class Start>
Device& device_once(DeviceKind kind, int index, Start start) {
  const std::scoped_lock guard(started_devices().lock);
  nvtxInitialize(nullptr);  // the first launch would, but with no guard against a fork
  Device*& device = started_devices().all[{kind, index}];
  if (!device || device->is_lost()) device = start();
  return *device;
}

Device& gpu_device(const Gpu& gpu) {
  return device_once(DeviceKind::cuda, gpu.index, [&] { return start_cuda_device(gpu); });
}

Device& cpu_device(int index) {
  return device_once(DeviceKind::cpu, index, [&] { return start_cpu_device(index); });
}

}  // namespace

DeviceRequest DeviceRequest::from_environment() {
  const std::string text = environment("KERNPORT_DEVICE");
  auto request = text.empty() ? DeviceRequest() : parse(text);
  if (!request) {
    fail(KP_DEVICE_ERROR, "KERNPORT_DEVICE is \"{}\". Set it to cpu, cuda or cuda:N.", text);
  }
  request->by_environment = true;
  return *request;
}

DeviceRequest DeviceRequest::from_id(const std::string& id) {
  if (const auto request = parse(id)) return *request;
  fail(KP_ARGUMENT_ERROR, "\"{}\" is not a device. Use cpu, cuda, cpu:N or cuda:N.", id);
}

std::optional<Gpu> DeviceRequest::choose(const CudaSystem& system) const {
  if (kind == DeviceKind::cpu || (!kind && system.gpus.empty())) return std::nullopt;
  const char* asker = by_environment ? "KERNPORT_DEVICE" : "the program";
  if (system.gpus.empty()) {
    fail(KP_DEVICE_ERROR, "{} asks for a GPU, but {}. Ask for cpu, or for no device.", asker,
         system.absence());
  }
  if (static_cast<size_t>(index) >= system.gpus.size()) {
    fail(KP_DEVICE_ERROR, "{} asks for cuda:{}, but this machine has {}, from cuda:0.", asker,
         index, counted(system.gpus.size(), "GPU"));
  }
  return system.gpus[static_cast<size_t>(index)];
}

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
  const std::scoped_lock guard(started_devices().lock);
  for (const auto& [key, device] : started_devices().all) {
    if (device && key.first == DeviceKind::cuda && device->is_in_use() && !device->is_lost())
      gpus.push_back(device);
  }
  return gpus;
}

Device* started_device() { return started.load(std::memory_order_acquire); }

void announce_cpu(const CudaSystem& system) {
  fmt::print(stderr, "kernport: {}; kernels run on the CPU (KERNPORT_DEVICE=cpu hides this)\n",
             system.absence());
}

Device& first_device() {
  Device* old = started_device();
  if (old && !old->is_lost()) return *old;
  const DeviceRequest request =
      old ? DeviceRequest{old->kind(), old->identity().index} : DeviceRequest::from_environment();
  Device& device = find_device(request);
  if (!started.exchange(&device) && !request.kind && device.kind() == DeviceKind::cpu)
    announce_cpu(cuda_system());
  return device;
}

}  // namespace kp
