#include "library/kernel.hpp"

#include "support/error.hpp"

namespace kp {

Kernel::~Kernel() {
  for (const Ready* ready = ready_; ready;) delete std::exchange(ready, ready->next);
}

std::vector<Device*> Kernel::devices() const {
  std::vector<Device*> devices;
  for (const Ready* ready = ready_; ready; ready = ready->next) devices.push_back(&ready->device);
  return devices;
}

const Launcher& Kernel::add_launcher(Device& device) {
  const std::scoped_lock guard(mutex_);
  if (const Ready* found = ready_on(device)) return *found->launcher;
  if (const auto reason = entry_->obstacle(device.kind())) {
    fail(KP_LAUNCH_ERROR, "{} cannot run on the {}: {}", signature_.text(),
         device.kind() == DeviceKind::cuda ? "GPU" : "CPU", *reason);
  }
  auto launcher = entry_->launcher(signature_, device);
  ready_ = new Ready{device, std::move(launcher), ready_};
  return *ready_.load()->launcher;
}

}  // namespace kp
