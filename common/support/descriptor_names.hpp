#pragma once

#include "support/file.hpp"

namespace kp {

/// Gives paths of open files, for the dynamic linker.
///
/// The linker knows a loaded library by its path, and a descriptor's number is soon used again, so
/// no two paths are spelt alike. They lead through a descriptor that this object holds, and
/// afterwards nowhere: a debugger that attaches later would read whatever file had the number.
class DescriptorNames {
 public:
  DescriptorNames();

  [[nodiscard]] std::string of(const File& file) const;

 private:
  fs::path folder_;  ///< by the process's number, as a debugger would take /proc/self for its own
  File opened_;
};

}  // namespace kp
