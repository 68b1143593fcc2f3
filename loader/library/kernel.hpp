#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <set>

#include "library/launcher.hpp"
#include "memory/storage.hpp"
#include "support/spin_lock.hpp"

namespace kp {

class Build;

/// One kernel of one build of a library.
class Kernel {
 public:
  Kernel(Build& build, Listing::Item item, BareAddressFlag flag)
      : build_(build),
        signature_(std::move(item.signature)),
        place_(std::move(item.place)),
        flag_(std::move(flag)) {}
  ~Kernel();

  [[nodiscard]] const Signature& signature() const { return signature_; }

  [[nodiscard]] Build& build() const { return build_; }
  /// Keeps its build loaded while the result is held.
  [[nodiscard]] std::shared_ptr<Kernel> share();
  /// It has one of these two, and the other is null.
  [[nodiscard]] const ImageSymbol* symbol() const { return std::get_if<ImageSymbol>(&place_); }
  [[nodiscard]] const kp_function* stubs() const {
    return symbol() ? nullptr : std::get<const kp_function*>(place_);
  }
  [[nodiscard]] std::optional<std::string> obstacle(DeviceKind kind) const {
    if (!signature_.template_head().empty()) return "it is a template, so give its arguments";
    return obstacle_of(place_, kind);
  }
  [[nodiscard]] const BareAddressFlag& library_has_bare_addresses() const { return flag_; }

  /// Each comes before it is first found. `wrapper_for` may give none.
  void wrap_launches(std::function<LaunchWrapper(Device&)> wrapper_for) {
    wrapper_for_ = std::move(wrapper_for);
  }
  /// Keeps it off the paths that must not wait: packed launches, and the nodes of a CUDA graph.
  void note_that_launches_wait();

  /// Its launcher for `device`, made on first use.
  const Launcher& launcher(Device& device) {
    const Launcher* found = ready_on(device);
    return found ? *found : add_launcher(device);
  }

  /// Null if it has not been made yet.
  [[nodiscard]] const Launcher* ready_on(const Device& device) const {
    const Launcher* each = launchers_.load(std::memory_order_acquire);
    while (each && &each->device() != &device) each = each->next();
    return each;
  }

  /// Adds every device on which it may have work queued.
  void list_devices(std::set<Device*>& devices) const;

 private:
  const Launcher& add_launcher(Device& device);

  Build& build_;
  Signature signature_;
  CodePlace place_;
  BareAddressFlag flag_;
  std::function<LaunchWrapper(Device&)> wrapper_for_;
  SpinLock mutex_;
  /// A list that only grows, so it is read without a lock.
  std::atomic<const Launcher*> launchers_{nullptr};
};

}  // namespace kp
