#include "library/kernel.hpp"

#include "checking/settings.hpp"
#include "device/waits.hpp"
#include "library/build.hpp"
#include "support/error.hpp"

namespace kp {

Kernel::~Kernel() {
  for (const Launcher* each = launchers_; each;) delete std::exchange(each, each->next());
}

std::shared_ptr<Kernel> Kernel::share() { return {build_.shared_from_this(), this}; }

void Kernel::list_devices(std::set<Device*>& devices) const {
  for (const Launcher* each = launchers_; each; each = each->next())
    devices.insert(&each->device());
}

void Kernel::note_that_launches_wait() {
  signature_.recordable = signature_.is_packed = false;
  for (Parameter& parameter : signature_.parameters) parameter.is_packed = false;
}

const Launcher& Kernel::add_launcher(Device& device) {
  waits::before_blocking();
  if (const auto reason = obstacle(device.kind())) {
    fail(KP_LAUNCH_ERROR, "{} cannot run on the {}: {}", signature_.text(),
         device.kind() == DeviceKind::cuda ? "GPU" : "CPU", *reason);
  }
  if (device.kind() == DeviceKind::cuda) checking::warn_of_unchecked_gpu(device.id());
  LaunchWrapper wrapper = wrapper_for_ ? wrapper_for_(device) : nullptr;  // which may build
  const std::scoped_lock guard(mutex_);
  if (const Launcher* found = ready_on(device)) return *found;
  launchers_ = new Launcher(*this, device, std::move(wrapper), launchers_);
  return *launchers_;
}

}  // namespace kp
