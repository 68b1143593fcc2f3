#pragma once

#include <boost/noncopyable.hpp>
#include <vector>

#include "backends/cpu/runtime/code.hpp"
#include "backends/cpu/runtime/work.hpp"
#include "checking/call_stack.hpp"

namespace kp::runtime {

/// A kernel with its sizes and a copy of its arguments.
class KernelCall final : public Work, boost::noncopyable {
 public:
  /// May let go of the lock.
  KernelCall(const cudaKernelNodeParams& given, bool cooperative);

  void run() const override;
  [[nodiscard]] bool may_wait_for_host() const override;

  /// Its kernelParams point into this.
  [[nodiscard]] const cudaKernelNodeParams& parameters() const { return parameters_; }
  [[nodiscard]] bool is_cooperative() const { return cooperative_; }
  [[nodiscard]] const std::string& symbol() const { return function_->symbol(); }

 private:
  void check_sizes() const;
  void copy_arguments();

  std::shared_ptr<Function> function_;
  const engine::Kernel& kernel_;
  cudaKernelNodeParams parameters_;
  bool cooperative_;
  std::vector<std::byte> bytes_;
  std::vector<void*> addresses_;
  checking::CallStack stack_;  ///< of the call that made it, in a checked program
};

/// Refuses a launch attribute that the CPU device can neither follow nor take as a hint.
void require_supported(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

}  // namespace kp::runtime
