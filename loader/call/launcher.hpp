#pragma once

#include <functional>

#include "call/frame.hpp"
#include "call/geometry.hpp"

namespace kp {

/// A launch that has passed every check.
struct Launch {
  const Geometry& geometry;
  Queue& queue;
  std::byte* frame;                 ///< as Frame::data()
  void* result = nullptr;           ///< for a host function, or a variable's address
  bool has_bare_addresses = false;  ///< see KP_LAUNCH_BARE_ADDRESSES
};

/// Does more before and after a launch, which it queues by calling `queue`.
using LaunchWrapper = std::function<void(const Launch& launch, const std::function<void()>& queue)>;

/// How one kernel starts on one device: through a library's stub, or as a function in a code image.
class Launcher {
 public:
  Launcher(const Signature& signature, const ReadyKernel& kernel);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  virtual ~Launcher() = default;

  [[nodiscard]] const ReadyKernel& kernel() const { return kernel_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  void launch(const Launch& launch) const;
  /// Comes before the first launch.
  void wrap(LaunchWrapper wrapper) { wrapper_ = std::move(wrapper); }

 protected:
  /// Runs once the device has set the scene. Returns what a stub does.
  virtual int32_t start(const kp_launch& launch, std::byte* frame) const = 0;

 private:
  void queue(const Launch& launch) const;

  const Signature& signature_;
  const char* name_;
  ReadyKernel kernel_;
  LaunchWrapper wrapper_;
};

}  // namespace kp
