#pragma once

#include "launch/check_memory.hpp"
#include "launch/checked_launch.hpp"

namespace kp {

/// One call that is checked on the CPU device, on copies of what it was given on any device.
class CheckOnCopies {
 public:
  /// `frame` is set for `signature`, and is changed. Fails for
  /// a kernel that cannot be checked at all, and for what a launch would refuse.
  CheckOnCopies(CheckBuild build, const Signature& signature, Frame& frame,
                const kp_launch_options& options);

  [[nodiscard]] Device& device() const { return cpu_; }
  /// Gives the JSON of kp_kernel_check, or fails with a CheckError.
  std::string run(checking::Checks checks);

 private:
  CheckBuild build_;
  Frame& frame_;
  Device& cpu_;
  const Launcher& launcher_;
  std::optional<Geometry> geometry_;
  std::vector<CheckedPointer> pointers_;
  CheckMemory memory_;
};

}  // namespace kp
