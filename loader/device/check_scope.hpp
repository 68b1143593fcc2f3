#pragma once

#include "checking/report.hpp"
#include "support/scoped_value.hpp"

namespace kp {

/// Asks for the launches of a host function to be checked. Their findings go to `report`.
struct CheckedCall {
  checking::Checks checks;
  const checking::Sources& sources;
  checking::Report& report;
  /// The function's own pointers, with their extents. Their offsets are not read.
  std::vector<checking::PointerArgument> buffers;
  size_t* launches = nullptr;  ///< counts the kernels that it has run
};

/// A pointer among the arguments of a call. Its offset is from the start of its own parameter.
struct CheckedPointer : checking::PointerArgument {
  size_t parameter = 0;
};

/// Has the stub that this thread calls on the CPU device checked, for as long as this exists.
class CheckScope {
 public:
  /// `function` is the kernel's, as in kp_launch. It is null for a host function.
  CheckScope(const void* function, checking::Checks checks, const checking::Sources& sources,
             std::vector<CheckedPointer> pointers);

  /// Null unless this thread is in a scope for that function.
  static CheckScope* of(const void* function);

  [[nodiscard]] const std::vector<CheckedPointer>& pointers() const { return pointers_; }
  /// For the runtime, which runs the kernels of a host function.
  [[nodiscard]] const CheckedCall& host_call() const { return host_call_; }

  bool is_check_build = false;
  checking::Report report;
  size_t launches = 0;      ///< that were checked
  bool ran_fibers = false;  ///< whether it ran a kernel that has no PTX, which is not checked

 private:
  const void* function_;
  std::vector<CheckedPointer> pointers_;
  CheckedCall host_call_;
  ScopedValue<CheckScope*> entered_;
};

}  // namespace kp
