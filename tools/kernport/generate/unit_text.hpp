#pragma once

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

/// The files that the compilers are given. Each includes the user's source as it is.
/// They also write the stubs into `folder`, as a header that the user's warnings leave alone.
std::string cuda_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                      const fs::path& folder);
/// For a source that is not CUDA.
std::string plain_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                       const fs::path& folder);

}  // namespace kp
