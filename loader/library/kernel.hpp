#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "call/launcher.hpp"

namespace kp {

/// One kernel of one version of a library.
class Kernel {
 public:
  Kernel(const kp_module& module, const kp_function& function)
      : module_(module), function_(function), signature_(function) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  [[nodiscard]] const Signature& signature() const { return signature_; }

  /// Why it cannot run on this kind of device, or none if it can.
  [[nodiscard]] std::optional<std::string> obstacle(DeviceKind kind) const;

  /// Its launcher for `device`, made on first use.
  const Launcher& launcher(Device& device) {
    const Launcher* found = ready_launcher(device);
    return found ? *found : add_launcher(device);
  }

  /// Null if it has not been made yet.
  [[nodiscard]] const Launcher* ready_launcher(const Device& device) const {
    for (const Ready* ready = ready_.load(std::memory_order_acquire); ready; ready = ready->next) {
      if (&ready->device == &device) return ready->launcher.get();
    }
    return nullptr;
  }

  /// Every device on which it may have work queued.
  [[nodiscard]] std::vector<Device*> devices() const;

 private:
  /// A list that only grows, so a launch reads it without a lock.
  struct Ready {
    Device& device;
    std::unique_ptr<Launcher> launcher;
    const Ready* next;
  };

  [[nodiscard]] const kp_entry& entry(DeviceKind kind) const {
    return kind == DeviceKind::cuda ? function_.cuda : function_.cpu;
  }
  const Launcher& add_launcher(Device& device);

  const kp_module& module_;
  const kp_function& function_;
  Signature signature_;
  std::mutex mutex_;
  std::atomic<const Ready*> ready_{nullptr};
};

}  // namespace kp
