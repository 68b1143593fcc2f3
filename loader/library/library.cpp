#include "library/library.hpp"

#include "device/selection.hpp"
#include "library/loading.hpp"
#include "library/source.hpp"

namespace kp {

std::shared_ptr<Library> Library::extend(std::shared_ptr<Version> version,
                                         std::shared_ptr<const Source> source) {
  auto other = std::make_shared<Library>(label_, std::move(version), std::move(source));
  const std::scoped_lock guard(mutex_);
  extensions_.push_back(other);
  return other;
}

std::vector<std::shared_ptr<Library>> Library::extensions() {
  const std::scoped_lock guard(mutex_);
  std::vector<std::shared_ptr<Library>> alive;
  for (const auto& extension : extensions_) {
    if (auto other = extension.lock()) alive.push_back(std::move(other));
  }
  return alive;
}

std::shared_ptr<Library> Library::with_instance(const std::string& name) {
  if (!source_) return nullptr;
  const auto source = std::make_shared<Source>(source_->with_instance(name));
  return extend(source->build(), source);
}

std::shared_ptr<Library> Library::with_declaration(const std::string& declaration) {
  const auto version = current();
  if (source_ || !version->image()) return nullptr;
  return extend(declare_kernel(*version, declaration), nullptr);
}

std::shared_ptr<Library> Library::on(Device& device, bool may_block) {
  const auto version = current();
  {
    const std::scoped_lock guard(mutex_);
    const auto found = by_device_.find(device.id());
    if (found != by_device_.end()) return found->second ? found->second : shared_from_this();
  }
  if (!may_block) return nullptr;
  std::shared_ptr<Library> other;
  if (device.kind() == DeviceKind::cpu && device.identity().index > 0) {
    const auto first = on(find_device({DeviceKind::cpu}))->current();
    if (!first->image()) other = extend(first->copy(), nullptr);
  } else if (source_ && source_->needs_build(version->provenance(), device)) {
    other = extend(source_->build_for(device), nullptr);
  }
  const std::scoped_lock guard(mutex_);
  other = by_device_.try_emplace(device.id(), other).first->second;
  return other ? other : shared_from_this();
}

std::set<Device*> Library::devices() {
  const auto version = version_.get();
  std::set<Device*> all = version ? version->devices() : std::set<Device*>();
  for (const auto& other : extensions()) all.merge(other->devices());
  return all;
}

void Library::close() {
  version_.replace(nullptr);
  for (const auto& other : extensions()) other->close();
}

const KernelReference* KernelReference::find_on(Device& device, bool may_block) {
  const auto other = library->on(device, may_block);
  if (!other) return nullptr;
  if (other == library) {
    home_ = &device;
    return this;
  }
  const std::scoped_lock guard(mutex_);
  auto& found = elsewhere_[other.get()];
  if (found) return found.get();
  const auto own = library->current();
  const auto theirs = other->current();
  std::vector<size_t> indices;
  for (const size_t index : candidates) {
    const Signature& signature = own->kernels()[index].signature();
    const std::string text = signature.text_without_names();
    // NVRTC and nvcc may spell a type differently, so only overloads go by their parameters.
    const auto named = [&](const Kernel& each) { return each.signature().name == signature.name; };
    const bool overloaded = std::ranges::count_if(theirs->kernels(), named) > 1;
    const auto twin = std::ranges::find_if(theirs->kernels(), [&](const Kernel& each) {
      return named(each) && (!overloaded || each.signature().text_without_names() == text);
    });
    if (twin == theirs->kernels().end()) {
      fail(KP_NOT_FOUND_ERROR, "the build of {} for {} has no {}", library->label(), device.id(),
           text);
    }
    indices.push_back(static_cast<size_t>(twin - theirs->kernels().begin()));
  }
  found = std::make_unique<KernelReference>(other, name, indices);
  return found.get();
}

}  // namespace kp
