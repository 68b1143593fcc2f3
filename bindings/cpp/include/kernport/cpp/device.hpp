#pragma once

#include <kernport/cpp/error.hpp>

namespace kernport {

/// A GPU, or the CPU.
class Device {
 public:
  explicit Device(kp_device handle) noexcept : handle_(handle) {}

  /// "cuda" or "cpu".
  [[nodiscard]] std::string kind() const {
    return detail::get<const char*>(kp_device_kind, handle_);
  }
  [[nodiscard]] std::string name() const {
    return detail::get<const char*>(kp_device_name, handle_);
  }
  /// Waits for all its queued work, and throws if any of that failed.
  void synchronize() const { detail::check(kp_device_synchronize(handle_)); }

  [[nodiscard]] kp_device handle() const noexcept { return handle_; }
  bool operator==(const Device&) const = default;

 private:
  kp_device handle_;
};

/// The device in use: KERNPORT_DEVICE, or the first GPU, or else the CPU.
inline Device device() { return Device(detail::get<kp_device>(kp_device_current)); }

inline void synchronize() { device().synchronize(); }

}  // namespace kernport
