#pragma once

#include "launch/call.hpp"
#include "launch/tuning.hpp"
#include "library/kernel_handle.hpp"

namespace kp {

/// What a kp_bound stands for: a launch that has passed its checks, of whichever revision is in
/// service.
class Bound final : public ReloadObserver, public std::enable_shared_from_this<Bound> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::bound;

  /// Copies the arguments and the sizes of `call`, whose kernel `fixed` stands for.
  Bound(std::shared_ptr<KernelHandle> fixed, Call& call);

  [[nodiscard]] KernelHandle& kernel() const { return *kernel_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] Frame& frame() { return frame_; }
  /// Null if each launch must call the stub.
  [[nodiscard]] StubArguments* from_stub() const { return from_stub_.get(); }
  /// None if there is no thread to run.
  [[nodiscard]] const std::optional<Geometry>& geometry() const { return geometry_; }
  /// What gives that geometry.
  [[nodiscard]] kp_launch_options options() const;

  /// Fails if an argument is a variable of a library that has been reloaded since.
  void require_current_variables() const {
    if (std::ranges::any_of(variables_, &Storage::is_retired)) refuse_old_variable();
  }
  /// Fails unless the frame is fit for this kernel.
  void require_fit(const Kernel& kernel) const;

  void check(Revision& next) override;

  std::shared_ptr<Stream> stream;  ///< null for the current one
  std::vector<Timing> timings;

 private:
  [[noreturn]] void refuse_old_variable() const;

  std::shared_ptr<KernelHandle> kernel_;
  Device& device_;
  std::optional<Geometry> geometry_;
  std::vector<const Storage*> variables_;
  Signature signature_;
  Frame frame_;
  std::unique_ptr<StubArguments> from_stub_;
};

}  // namespace kp
