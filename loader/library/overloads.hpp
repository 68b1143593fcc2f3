#pragma once

#include "library/build_set.hpp"

namespace kp {

using Kernels = std::span<Kernel* const>;

/// The kernel of another build that has this one's place; null if there is none. NVRTC and nvcc may
/// spell a type differently, so only overloads go by their parameters.
Kernel* twin_in(Build& build, const Signature& signature);

/// The kernels that one name stands for in a revision: usually one, or else several overloads or
/// instances.
class Overloads : public std::enable_shared_from_this<Overloads> {
 public:
  /// `kernels` are of the first of `builds`.
  Overloads(std::shared_ptr<BuildSet> builds, std::vector<Kernel*> kernels);

  [[nodiscard]] Kernels kernels() const { return kernels_; }
  /// The same kernels, in their order, in the build for `device`.
  Kernels on(Device& device);
  /// Copies, which do not keep the code loaded.
  [[nodiscard]] const auto& signatures() const { return signatures_; }
  [[nodiscard]] BuildSet& builds() const { return *builds_; }

 private:
  std::shared_ptr<BuildSet> builds_;
  std::vector<Kernel*> kernels_;
  std::shared_ptr<const std::vector<Signature>> signatures_;
  std::atomic<const Device*> served_by_first_{
      nullptr};  ///< the latest device that `kernels_` are for
  Memo<const Build*, std::vector<Kernel*>> elsewhere_;
};

}  // namespace kp
