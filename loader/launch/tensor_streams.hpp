#pragma once

#include <kernport/kernport.h>

#include "device/borrowing.hpp"
#include "device/device.hpp"

namespace kp {

/// The streams of a launch with borrowed tensors. kp_kernel_launch_tensors states the rule.
struct TensorStreams {
  /// `named` is the launch's option, and `native` the stream of the tensors' library.
  TensorStreams(Borrowing& borrowing, kp_stream named, void* native);

  Stream* launch;
  Stream* owners = nullptr;  ///< null if that is the launch's
};

}  // namespace kp
