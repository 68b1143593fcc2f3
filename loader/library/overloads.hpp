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
  /// Both lists are of the first of `builds`. With no `kernels`, the templates stand in.
  Overloads(std::shared_ptr<BuildSet> builds, std::vector<Kernel*> kernels,
            std::vector<Kernel*> templates = {});

  /// Those whose arguments a call may deduce.
  [[nodiscard]] Kernels templates() const { return templates_; }
  [[nodiscard]] bool has_instances() const { return kernels_ != templates_; }
  /// Fails with an ArgumentError unless the name is empty, or one of a template's parameters.
  void require_parameter(const std::string& name) const;

  [[nodiscard]] Kernels kernels() const { return kernels_; }
  /// The same kernels, in their order, in the build for `device`.
  Kernels on(Device& device);
  /// Copies, which do not keep the code loaded.
  [[nodiscard]] const auto& signatures() const { return signatures_; }
  [[nodiscard]] BuildSet& builds() const { return *builds_; }

 private:
  std::shared_ptr<BuildSet> builds_;
  std::vector<Kernel*> templates_;
  std::vector<Kernel*> kernels_;
  std::shared_ptr<const std::vector<Signature>> signatures_;
  std::atomic<const Device*> served_by_first_{
      nullptr};  ///< the latest device that `kernels_` are for
  Memo<const Build*, std::vector<Kernel*>> elsewhere_;
};

}  // namespace kp
