#include "library/library.hpp"

#include "device/releases.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace kp {
namespace {

[[noreturn]] void refuse_reload(const Error& cause, const std::string& label) {
  std::string_view text = cause.what();
  if (const std::string again = "cannot load " + label + ": "; text.starts_with(again))
    text.remove_prefix(again.size());
  fail(cause.status(), "cannot reload {}, so the old version stays in service: {}", label, text);
}

}  // namespace

std::shared_ptr<Revision> Library::current() const {
  if (auto revision = revision_.get()) return revision;
  if (const auto other = stands_for_.get()) return other->current();
  fail(KP_LIBRARY_ERROR, "the library {} has been closed", label_);
}

std::shared_ptr<Library> Library::principal() {
  const auto other = stands_for_.get();
  return other ? other->principal() : shared_from_this();
}

void Library::add(const std::shared_ptr<ReloadObserver>& observer) {
  const std::scoped_lock guard(mutex_);
  if (const auto other = stands_for_.get()) return other->add(observer);
  add_weak(observers_, observer);
}

void Library::while_serving(const Revision& revision, const std::function<void()>& borrow) {
  const auto own = principal();
  const std::scoped_lock guard(own->mutex_);
  if (own->revision_.get().get() == &revision) borrow();
}

Library::Observers Library::observers() const {
  Observers alive;
  for (const auto& each : observers_) {
    if (auto observer = each.lock()) alive.push_back(std::move(observer));
  }
  return alive;
}

/// In this order, no launch runs the old code after another has run the new. The caller lets go of
/// the result once it has let go of the lock.
Library::Observers Library::put_in_service(std::shared_ptr<Revision> revision) {
  Observers alive = observers();
  for (const auto& observer : alive) observer->forget_launchers();
  revision_.replace(std::move(revision));
  return alive;
}

std::shared_ptr<Library> Library::load_again() const {
  const auto revision = current();
  try {
    return std::make_shared<Library>(revision->load_again());
  } catch (const Error& error) {
    refuse_reload(error, revision->label());
  }
}

void Library::replace_with(Library& replacement) {
  const auto own = principal();
  auto old = own->current();
  const auto next = replacement.current();
  if (replacement.principal() != replacement.shared_from_this() || own.get() == &replacement)
    fail(KP_ARGUMENT_ERROR, "the replacement for {} is in service already", label_);
  Observers alive;
  try {
    // What the host has queued to set it up comes before all later work.
    for (Device* device : next->devices()) {
      if (device->is_asynchronous()) device->synchronize();
    }
    alive = (void(std::scoped_lock(own->mutex_)), own->observers());
    for (const auto& observer : alive) observer->check(*next);
    next->take_over_from(*old);
  } catch (const Error& error) {
    refuse_reload(error, old->label());
  }
  alive.clear();
  old.reset();
  {
    const std::scoped_lock guard(own->mutex_, replacement.mutex_);
    old = own->revision_.get();
    if (!old || replacement.revision_.get() != next)
      fail(KP_LIBRARY_ERROR, "another thread has closed or used {} during its reload", label_);
    alive = own->put_in_service(next);
    std::ranges::move(replacement.observers_, std::back_inserter(own->observers_));
    replacement.observers_.clear();
    replacement.stands_for_.replace(own);
    replacement.revision_.replace(nullptr);
  }
  old->retire();
  old.reset();
  Borrowing::settle();
  releases::bring_due();
}

std::set<Device*> Library::devices() {
  const auto revision = principal()->revision_.get();
  return revision ? revision->devices() : std::set<Device*>();
}

void Library::close() {
  const auto own = principal();
  const auto old = own->revision_.get();
  const Observers alive = (void(std::scoped_lock(own->mutex_)), own->put_in_service(nullptr));
}

}  // namespace kp
