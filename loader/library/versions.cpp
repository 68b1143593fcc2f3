#include "library/versions.hpp"

#include "device/selection.hpp"

namespace kp {

std::shared_ptr<Version> Versions::on(Device& device, bool may_block) {
  const std::pair key(device.kind(), device.identity().index);
  {
    const std::scoped_lock guard(mutex_);
    const auto found = by_device_.find(key);
    if (found != by_device_.end()) return found->second;
  }
  if (!may_block) return nullptr;
  std::shared_ptr<Version> own = version_;
  if (device.kind() == DeviceKind::cpu && device.identity().index > 0) {
    own = on(find_device({DeviceKind::cpu}));
    if (!own->image()) own = own->copy();
  } else if (source_ && source_->needs_build(version_->provenance(), device)) {
    own = source_->build_for(device);
  }
  const std::scoped_lock guard(mutex_);
  return by_device_.try_emplace(key, own).first->second;
}

std::set<Device*> Versions::devices() {
  std::set<Device*> all = version_->devices();
  const std::scoped_lock guard(mutex_);
  for (const auto& each : by_device_) all.merge(each.second->devices());
  return all;
}

}  // namespace kp
