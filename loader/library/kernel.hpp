#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "library/listing.hpp"
#include "support/spin_lock.hpp"

namespace kp {

class Version;

/// One kernel of one version of a library.
class Kernel {
 public:
  /// A list that only grows, so a launch reads it without a lock.
  struct Ready {
    Device& device;
    std::unique_ptr<Launcher> launcher;
    const Ready* next;
  };

  Kernel(const Version& version, Listing::Item item, BareAddressFlag flag)
      : version_(version),
        signature_(std::move(item.signature)),
        entry_(std::move(item.entry)),
        flag_(std::move(flag)) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  [[nodiscard]] const Signature& signature() const { return signature_; }

  [[nodiscard]] const Version& version() const { return version_; }
  [[nodiscard]] const Entry& entry() const { return *entry_; }
  [[nodiscard]] const BareAddressFlag& library_has_bare_addresses() const { return flag_; }

  /// Each comes before it is first found. `wrapper_for` may give none.
  void wrap_launches(std::function<LaunchWrapper(Device&)> wrapper_for) {
    wrapper_for_ = std::move(wrapper_for);
  }
  /// Keeps it off the paths that must not wait: packed launches, and the nodes of a CUDA graph.
  void note_that_launches_wait();

  /// Its launcher for `device`, made on first use.
  const Launcher& launcher(Device& device) {
    const Ready* found = ready_on(device);
    return found ? *found->launcher : add_launcher(device);
  }

  /// Null if it has not been made yet.
  [[nodiscard]] const Ready* ready_on(const Device& device) const {
    const Ready* ready = ready_.load(std::memory_order_acquire);
    while (ready && &ready->device != &device) ready = ready->next;
    return ready;
  }

  /// Every device on which it may have work queued.
  [[nodiscard]] std::vector<Device*> devices() const;

 private:
  const Launcher& add_launcher(Device& device);

  const Version& version_;
  Signature signature_;
  std::unique_ptr<Entry> entry_;
  BareAddressFlag flag_;
  std::function<LaunchWrapper(Device&)> wrapper_for_;
  SpinLock mutex_;
  std::atomic<const Ready*> ready_{nullptr};
};

}  // namespace kp
