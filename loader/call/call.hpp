#pragma once

#include "library/kernel.hpp"

namespace kp {

/// Checks the sizes of a launch with the arguments that `encoder` has stored. None if there is no
/// thread to run.
std::optional<Geometry> plan_launch(const Launcher& launcher, Device& device,
                                    const Encoder& encoder, const kp_launch_options& options);

/// One call of a kernel or a host function on one device. It keeps its code and its buffers alive.
class Call {
 public:
  /// For the device of `stream`.
  Call(std::shared_ptr<Kernel> kernel, Stream& stream)
      : kernel_(std::move(kernel)),
        device_(stream.device()),
        launcher_(kernel_->launcher(device_)),
        frame_(kernel_->signature(), stream) {}

  [[nodiscard]] const std::shared_ptr<Kernel>& kernel() const { return kernel_; }
  [[nodiscard]] const Signature& signature() const { return kernel_->signature(); }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] Frame& frame() { return frame_; }

  /// Checks the sizes of a kernel's launch, once the frame is set.
  void plan(const kp_launch_options& options) {
    geometry_ = plan_launch(launcher_, device_, frame_.encoder(), options);
  }
  /// None if there is no thread to run.
  [[nodiscard]] const std::optional<Geometry>& geometry() const { return geometry_; }

  /// Whether a launch there would need the call after it has returned.
  static bool must_be_shared(Stream& stream);
  /// Launches the kernel on a stream where that is not so. False, with nothing done, if it would
  /// have to wait and may not.
  bool launch(Stream& stream, bool may_block = true);
  /// Launches or records the kernel, on any stream.
  static void submit(const std::shared_ptr<Call>& call, Stream& stream);

  /// Calls the host function. `result` has room for its value.
  void call_host(Stream& stream, void* result);
  static void record_host(const std::shared_ptr<Call>& call, Graph& graph);

 private:
  void start(const Geometry& geometry, Queue& queue, void* result);
  /// Checks it, if KERNPORT_CHECK says so.
  void run_on_cpu(const Launch& launch);
  void refuse_host_memory();
  /// Also notes the places where this call may leave such an address for a later one.
  bool has_bare_addresses();

  std::shared_ptr<Kernel> kernel_;
  Device& device_;
  const Launcher& launcher_;
  Frame frame_;
  std::optional<Geometry> geometry_;
};

}  // namespace kp
