#pragma once

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

struct CompiledUnit {
  std::string object;
  std::string warnings;
  FilesRead files;
  std::string ptx;  ///< for one of its architectures
};

/// Has nvcc compile a CUDA source, after `prelude`, with its stubs for `device`. A kernel whose
/// stub does not compile is blocked with the reason; an error in the user's text is a CompileError.
CompiledUnit compile_cuda(Workspace& workspace, Unit& unit, DeviceKind device, const Strings& flags,
                          const std::string& prelude = "");

}  // namespace kp
