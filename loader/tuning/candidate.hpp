#pragma once

#include "launch/call.hpp"
#include "launch/kernel_choice.hpp"
#include "tuning/search_space.hpp"

/// From a configuration to its code, and to a call of that.
namespace kp {

/// Runs a function that may build once, and perhaps runs it again: see waits::wait.
using RunBuild = std::function<void(const std::function<void()>&)>;

/// The handle of `tuned` in a configuration, for `device`. `revision` is of the library of `tuned`.
/// With defines or template arguments it is in a library of its own, whose launches borrow the
/// variables of that one. It has no rules for shapes, which a search applies once for all.
std::shared_ptr<KernelHandle> make_candidate(const KernelHandle& tuned, Revision& revision,
                                             const SearchSpace& space, size_t configuration,
                                             const Device& device, const RunBuild& run_build);

/// A configuration whose handle has been made, and what it is launched with.
struct Contender {
  /// May build an instance.
  [[nodiscard]] std::shared_ptr<Kernel> kernel() const;
  /// A call whose frame has `values`, which stand for the arguments. It has no sizes yet.
  [[nodiscard]] std::unique_ptr<Call> bind(Arguments values,
                                           const Encoder::Substitutes& substitutes) const;

  std::shared_ptr<KernelHandle> handle;
  kp_launch_options options;
  Arguments arguments;
  Stream& stream;
};

}  // namespace kp
