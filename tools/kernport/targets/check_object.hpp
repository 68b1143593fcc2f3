#pragma once

#include "checking/pointer_table.hpp"
#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

/// The object that a check build adds. As it starts, it tells the CPU device's runtime of the
/// pointers of its kernels, and that of a program asks for its launches to be checked.
class CheckObject {
 public:
  /// Takes the kernels of a source, which has been compiled to `ptx`.
  void add(const Unit& unit, const std::string& ptx);

  /// Returns its path. It needs kernport/stub/thunk.h's kernport_runtime_function.
  std::string compile(Workspace& workspace) const;

 private:
  checking::PointerTable table_;
};

}  // namespace kp
