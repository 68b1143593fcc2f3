#pragma once

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

struct CudaBuild {
  Strings objects;
  Strings architectures;  ///< such as "sm_90" and "compute_90"
  Strings notes;          ///< nvcc's warnings, and ours
  FilesRead files;
};

/// Native code for each architecture. PTX for the oldest runs anywhere, and for the newest makes
/// the most of GPUs still to come.
Strings code_for(const Strings& architectures);

/// What asks nvcc for CudaBuild::architectures.
Strings gencode_flags(const Strings& code);

/// Compiles each unit with its GPU stubs. A kernel whose stub does not compile is blocked with
/// the reason; an error in the user's text is a CompileError.
CudaBuild build_for_cuda(Workspace& workspace, std::vector<Unit>& units);

}  // namespace kp
