#pragma once

#include "call/call.hpp"
#include "call/tuning.hpp"
#include "library/kernel_reference.hpp"

namespace kp {

/// What a kp_bound stands for: a launch that has passed its checks, of whichever edition is in
/// service.
class Bound final : public Follower {
 public:
  static constexpr HandleKind handle_kind = HandleKind::bound;

  /// Copies the arguments and the sizes of `call`, whose kernel `fixed` stands for.
  Bound(std::shared_ptr<KernelReference> fixed, Call& call);

  [[nodiscard]] KernelReference& kernel() const { return *kernel_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] Frame& frame() { return frame_; }
  /// None if there is no thread to run.
  [[nodiscard]] const std::optional<Geometry>& geometry() const { return geometry_; }
  /// What gives that geometry.
  [[nodiscard]] kp_launch_options options() const;

  /// Whether an argument is a variable of a library that has been reloaded since.
  [[nodiscard]] bool has_old_variable() const {
    return std::ranges::any_of(variables_, &Storage::is_retired);
  }
  /// Fails unless the frame is fit for this kernel.
  void require_fit(const Kernel& kernel) const;

  void check(Edition& next) override;

  std::shared_ptr<Stream> stream;  ///< null for the current one
  std::vector<Timing> timings;

 private:
  std::shared_ptr<KernelReference> kernel_;
  Device& device_;
  std::optional<Geometry> geometry_;
  std::vector<const Storage*> variables_;
  Signature signature_;
  Frame frame_;
};

}  // namespace kp
