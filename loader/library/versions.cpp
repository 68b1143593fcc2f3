#include "library/versions.hpp"

#include "device/selection.hpp"

namespace kp {

Versions::Versions(std::shared_ptr<Version> version) : version_(std::move(version)) {
  share_variables(*version_);
}

Versions::Versions(Source source) : version_(source.build()), source_(std::move(source)) {
  share_variables(*version_);
}

void Versions::share_variables(Version& version) const {
  if (earlier_) {
    borrow_variables(version, variable_lock_, earlier_);
  } else {
    lend_variables(version, variable_lock_);
  }
}

void Versions::add_instance(const std::shared_ptr<Versions>& instance) {
  const std::scoped_lock guard(mutex_);
  std::vector<std::shared_ptr<Versions>> lenders{shared_from_this()};
  for (const auto& each : instances_) {
    if (auto earlier = each.lock()) lenders.push_back(std::move(earlier));
  }
  instance->variable_lock_ = variable_lock_;
  instance->earlier_ = [lenders](Device& device) {
    std::vector<std::shared_ptr<Version>> versions;
    versions.reserve(lenders.size());
    for (const auto& lender : lenders) versions.push_back(lender->on(device));
    return versions;
  };
  instance->share_variables(*instance->version_);
  // One with no variables has nothing to lend, and need not be built for another device.
  Version& added = *instance->version_;
  if (!added.variables().empty() || !added.unlisted_variables().empty())
    instances_.push_back(instance);
}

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
    if (!own->image()) share_variables(*(own = own->copy()));
  } else if (source_ && source_->needs_build(version_->provenance(), device)) {
    share_variables(*(own = source_->build_for(device)));
  }
  const std::scoped_lock guard(mutex_);
  return by_device_.try_emplace(key, own).first->second;
}

std::shared_ptr<Version> Versions::for_check() {
  if (auto known = (std::scoped_lock(mutex_), std::shared_ptr(for_check_))) return known;
  const auto made = source_ ? source_->build_for_check() : version_->copy();
  const std::scoped_lock guard(mutex_);
  if (!for_check_) for_check_ = made;
  return for_check_;
}

std::vector<std::shared_ptr<Version>> Versions::variable_holders(Device& device) {
  auto holders = earlier_ ? earlier_(device) : std::vector<std::shared_ptr<Version>>();
  holders.push_back(on(device));
  return holders;
}

std::set<Device*> Versions::devices() {
  std::set<Device*> all = version_->devices();
  const std::scoped_lock guard(mutex_);
  for (const auto& each : by_device_) all.merge(each.second->devices());
  return all;
}

}  // namespace kp
