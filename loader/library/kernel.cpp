#include "library/kernel.hpp"

#include "call/checked_launch.hpp"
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

void Kernel::note_that_launches_wait() {
  signature_.recordable = signature_.is_packed = false;
  for (Parameter& parameter : signature_.parameters) parameter.is_packed = false;
}

const Launcher& Kernel::add_launcher(Device& device) {
  if (const auto reason = entry_->obstacle(device.kind())) {
    fail(KP_LAUNCH_ERROR, "{} cannot run on the {}: {}", signature_.text(),
         device.kind() == DeviceKind::cuda ? "GPU" : "CPU", *reason);
  }
  if (device.is_asynchronous()) warn_of_unchecked_gpu(device);
  LaunchWrapper wrapper = wrapper_for_ ? wrapper_for_(device) : nullptr;  // which may build
  const std::scoped_lock guard(mutex_);
  if (const Ready* found = ready_on(device)) return *found->launcher;
  auto launcher = entry_->launcher(signature_, device);
  launcher->wrap(std::move(wrapper));
  ready_ = new Ready{device, std::move(launcher), ready_};
  return *ready_.load()->launcher;
}

}  // namespace kp
