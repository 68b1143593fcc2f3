#include "library/build_set.hpp"

#include "device/selection.hpp"
#include "device/waits.hpp"

namespace kp {

BuildSet::BuildSet(std::shared_ptr<Build> build) : build_(std::move(build)) {
  share_variables(*build_);
}

BuildSet::BuildSet(Source source) : build_(source.build()), source_(std::move(source)) {
  share_variables(*build_);
}

void BuildSet::share_variables(Build& build) const {
  if (earlier_) {
    borrow_variables(build, variable_lock_, earlier_);
  } else {
    lend_variables(build, variable_lock_);
  }
}

void BuildSet::add_instance(const std::shared_ptr<BuildSet>& instance) {
  const std::scoped_lock guard(mutex_);
  std::vector<std::shared_ptr<BuildSet>> lenders{shared_from_this()};
  for (const auto& each : instances_) {
    if (auto earlier = each.lock()) lenders.push_back(std::move(earlier));
  }
  instance->variable_lock_ = variable_lock_;
  instance->earlier_ = [lenders, before = earlier_](Device& device) {
    auto builds = before ? before(device) : std::vector<std::shared_ptr<Build>>();
    for (const auto& lender : lenders) builds.push_back(lender->on(device));
    return builds;
  };
  instance->share_variables(*instance->build_);
  // One with no variables has nothing to lend, and need not be built for another device.
  Build& added = *instance->build_;
  if (!added.variables().empty() || !added.unlisted_variables().empty())
    instances_.push_back(instance);
}

std::shared_ptr<Build> BuildSet::on(Device& device) {
  return by_device_.get({device.kind(), device.identity().index}, [&] {
    waits::before_blocking();
    std::shared_ptr<Build> own = build_;
    if (device.kind() == DeviceKind::cpu && device.identity().index > 0) {
      own = on(find_device({DeviceKind::cpu}));
      if (!own->image()) share_variables(*(own = own->copy()));
    } else if (source_ && source_->needs_build(build_->provenance(), device)) {
      share_variables(*(own = source_->build_for(device)));
    }
    return own;
  });
}

bool BuildSet::serves(const Device& device) {
  return by_device_.all().contains({device.kind(), device.identity().index});
}

std::shared_ptr<Build> BuildSet::for_check() {
  return for_check_.get({}, [&] { return source_ ? source_->build_for_check() : build_->copy(); });
}

std::vector<std::shared_ptr<Build>> BuildSet::variable_holders(Device& device) {
  auto holders = earlier_ ? earlier_(device) : std::vector<std::shared_ptr<Build>>();
  holders.push_back(on(device));
  return holders;
}

std::set<Device*> BuildSet::devices() {
  std::set<Device*> all = build_->devices();
  for (const auto& each : by_device_.all()) all.merge(each.second->devices());
  return all;
}

}  // namespace kp
