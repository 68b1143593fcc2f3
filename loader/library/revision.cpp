#include "library/revision.hpp"

#include "device/waits.hpp"
#include "library/lookup.hpp"
#include "library/variables.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

void ready_twins(Kernels old, Build& next, Device& device) {
  for (const Kernel* kernel : old) {
    if (!kernel->ready_on(device)) continue;
    if (Kernel* twin = twin_in(next, kernel->signature())) twin->launcher(device);
  }
}

}  // namespace

Overloads* Revision::find(const std::string& name) {
  const auto make = [&] {
    waits::before_blocking();
    return look_up(builds_, name, label_);
  };
  return found_.get(name, make).get();
}

void Revision::instantiate(Strings names) {
  std::erase_if(names, [this, known = found_.all()](const std::string& name) {
    return known.contains(name) || !needs_instance(*builds_, name);
  });
  if (names.empty()) return;
  auto built = build_instances(builds_, names, label_);
  for (size_t index = 0; index < names.size(); ++index)
    found_.get(names[index], [&] { return std::move(built[index]); });
}

std::shared_ptr<Buffer> Revision::variable(const std::string& name, Device& device) {
  const auto build = builds_->on(device);
  return variable_buffer(build, find_variable(*build, name, label_), device, retired_);
}

std::set<Device*> Revision::devices() {
  std::set<Device*> all = builds_->devices();
  for (const auto& each : found_.all()) {
    if (BuildSet& own = each.second->builds(); &own != builds_.get()) all.merge(own.devices());
  }
  return all;
}

void Revision::take_over_from(Revision& old) {
  const std::set<Device*> used = old.devices();
  for (const auto& [name, before] : old.found_.all()) {
    Overloads* now = nullptr;
    try {
      now = find(name);
    } catch (const Error&) {
      continue;  // it has gone, which its next call will say
    }
    for (Device* device : used) {
      if (!device->is_lost() && before->builds().serves(*device))
        ready_twins(before->on(*device), now->on(*device)[0]->build(), *device);
    }
  }
}

void Revision::retire() {
  *retired_ = true;
  revoke_old_variables();
}

}  // namespace kp
