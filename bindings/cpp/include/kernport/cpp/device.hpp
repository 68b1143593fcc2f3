#pragma once

#include <kernport/cpp/error.hpp>
#include <kernport/cpp/owner.hpp>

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

/// A queue of launches on the device in use, which may run beside those of other Streams. It is in
/// order with the default stream, which does every copy.
class Stream : public detail::Owner<kp_stream_release> {
 public:
  Stream() : Owner(detail::get<kp_stream>(kp_stream_create)) {}

  /// Waits for its queued work, and throws if any of that failed.
  void synchronize() const { detail::check(kp_stream_synchronize(handle())); }
};

/// The device in use: KERNPORT_DEVICE, or the first GPU, or else the CPU.
inline Device device() { return Device(detail::get<kp_device>(kp_device_current)); }

inline void synchronize() { device().synchronize(); }

}  // namespace kernport
