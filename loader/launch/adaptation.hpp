#pragma once

#include "launch/deduction.hpp"
#include "launch/shape_check.hpp"

namespace kp {

/// A call as its kernel takes it: with the shapes' rules applied, and a template's instance
/// deduced. It must not outlast the given handle, nor what the given arguments point to.
class AdaptedCall : boost::noncopyable {
 public:
  /// `borrowing` may be null.
  AdaptedCall(KernelHandle& given, kp_launch_options& options, Arguments values, Stream& stream,
              Borrowing* borrowing = nullptr)
      : handle(&given), arguments(values) {
    if (usually(!given.adapts())) return;
    if (const Shaping* shaping = given.shaping()) {
      options.flags |= KP_LAUNCH_AS_FOUND;  // the rules know the parameters by their places
      apply_shapes(*shaping, values, borrowing, filled_, options);
      arguments = {filled_.data(), filled_.size()};
    }
    if (given.deduces()) handle = &deduce(given, options, arguments, stream, borrowing);
  }

  KernelHandle* handle;
  Arguments arguments;

 private:
  PerArgument<kp_value> filled_;
};

}  // namespace kp
