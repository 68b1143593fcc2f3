#pragma once

#include "library/revision.hpp"

namespace kp {

/// A kernel as `check` runs it: in a build for the CPU that shares no state with its library.
struct CheckBuild {
  /// A device variable, where the library keeps its value and in this build.
  struct Variable {
    std::string name;
    SharedBuffer original;
    std::byte* own;
  };

  /// `original` is among what `found` stands for on `device`, whose variables are the originals.
  /// Builds the source if there is one, and else loads the code again.
  CheckBuild(Revision& revision, Overloads& found, const Kernel& original, Device& device);

  std::shared_ptr<Kernel> kernel;
  std::vector<Variable> variables;  ///< none if the kernel reaches none
};

}  // namespace kp
