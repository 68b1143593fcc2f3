#include "model/devices.hpp"

#include <charconv>

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace kp {

namespace {

constexpr int max_cpu_devices = 64;

std::optional<int> read_number(std::string_view text) {
  int number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < 0) return std::nullopt;
  return number;
}

std::optional<DeviceRequest> parse_device(std::string_view text) {
  const size_t colon = text.find(':');
  const auto index = colon == std::string_view::npos ? 0 : read_number(text.substr(colon + 1));
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::cpu}) {
    if (index && text.substr(0, colon) == name_of(kind)) return DeviceRequest{kind, *index};
  }
  return std::nullopt;
}

}  // namespace

int cpu_devices_asked_for() {
  const std::string text = environment("KERNPORT_CPU_DEVICES");
  const auto count = text.empty() ? 0 : read_number(text);
  if (count && *count <= max_cpu_devices) return *count;
  fail(KP_DEVICE_ERROR, "KERNPORT_CPU_DEVICES is \"{}\". Set it to a number up to {}.", text,
       max_cpu_devices);
}

DeviceRequest DeviceRequest::from_environment() {
  const std::string text = environment("KERNPORT_DEVICE");
  auto request = text.empty() ? DeviceRequest() : parse_device(text);
  if (!request) {
    fail(KP_DEVICE_ERROR, "KERNPORT_DEVICE is \"{}\". Set it to cpu, cuda or cuda:N.", text);
  }
  request->by_environment = true;
  return *request;
}

DeviceRequest DeviceRequest::from_id(const std::string& id) {
  if (const auto request = parse_device(id)) return *request;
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

void announce_cpu(const CudaSystem& system) {
  fmt::print(stderr, "kernport: {}; kernels run on the CPU (KERNPORT_DEVICE=cpu hides this)\n",
             system.absence());
}

}  // namespace kp
