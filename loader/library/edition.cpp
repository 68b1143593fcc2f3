#include "library/edition.hpp"

#include <algorithm>

#include "library/lookup.hpp"
#include "library/variables.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

void ready_twins(const Choice& old, const Choice& next, Device& device) {
  for (const Kernel* kernel : old.kernels) {
    if (!kernel->ready_on(device)) continue;
    if (Kernel* twin = twin_in(*next.version, kernel->signature())) twin->launcher(device);
  }
}

}  // namespace

Kernel* twin_in(Version& version, const Signature& signature) {
  const auto named = [&](const Kernel& each) { return each.signature().name == signature.name; };
  const bool overloaded = std::ranges::count_if(version.kernels(), named) > 1;
  for (Kernel& each : version.kernels()) {
    if (named(each) &&
        (!overloaded || each.signature().text_without_names() == signature.text_without_names()))
      return &each;
  }
  return nullptr;
}

Found::Found(std::shared_ptr<Versions> versions, std::vector<Kernel*> kernels)
    : versions_(std::move(versions)), choice_{versions_->version(), std::move(kernels)} {
  auto signatures = std::make_shared<std::vector<Signature>>();
  for (const Kernel* kernel : choice_.kernels) signatures->push_back(kernel->signature());
  signatures_ = std::move(signatures);
}

const Choice* Found::on(Device& device, bool may_block) {
  const auto version = versions_->on(device, may_block);
  if (!version) return nullptr;
  if (version == choice_.version) return &choice_;
  const std::scoped_lock guard(mutex_);
  if (const auto known = elsewhere_.find(version.get()); known != elsewhere_.end())
    return &known->second;
  Choice theirs{version};
  for (const Signature& signature : *signatures_) {
    if (theirs.kernels.emplace_back(twin_in(*version, signature))) continue;
    fail(KP_NOT_FOUND_ERROR, "the build for {} has no {}", device.id(),
         signature.text_without_names());
  }
  return &(elsewhere_[version.get()] = std::move(theirs));
}

Found* Edition::find(const std::string& name, bool may_block) {
  {
    const std::scoped_lock guard(mutex_);
    if (const auto known = found_.find(name); known != found_.end()) return known->second.get();
  }
  return may_block ? remember(name, look_up(versions_, name, label_)) : nullptr;
}

Found* Edition::remember(const std::string& name, std::unique_ptr<Found> found) {
  const std::scoped_lock guard(mutex_);
  return found_.try_emplace(name, std::move(found)).first->second.get();
}

std::vector<std::pair<std::string, Found*>> Edition::all_found() {
  const std::scoped_lock guard(mutex_);
  std::vector<std::pair<std::string, Found*>> all;
  all.reserve(found_.size());
  for (const auto& [name, found] : found_) all.emplace_back(name, found.get());
  return all;
}

std::shared_ptr<Buffer> Edition::variable(const std::string& name, Device& device) {
  const auto version = versions_->on(device);
  return variable_buffer(version, find_variable(*version, name, label_), device, retired_);
}

std::set<Device*> Edition::devices() {
  std::set<Device*> all = versions_->devices();
  for (const auto& each : all_found()) {
    if (Versions& own = each.second->versions(); &own != versions_.get()) all.merge(own.devices());
  }
  return all;
}

void Edition::take_over_from(Edition& old) {
  const std::set<Device*> used = old.devices();
  for (const auto& [name, before] : old.all_found()) {
    Found* now = nullptr;
    try {
      now = find(name);
    } catch (const Error&) {
      continue;  // it has gone, which its next call will say
    }
    for (Device* device : used) {
      const Choice* ran = device->is_lost() ? nullptr : before->on(*device, false);
      if (ran) ready_twins(*ran, *now->on(*device), *device);
    }
  }
}

void Edition::retire() {
  *retired_ = true;
  revoke_old_variables();
}

}  // namespace kp
