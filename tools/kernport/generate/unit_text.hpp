#pragma once

#include "build/workspace.hpp"
#include "signature/model.hpp"

namespace kp {

/// The files that the compilers are given. Each includes the user's source as it is.
std::string probe_text(Workspace& workspace, const Unit& unit);
/// These two also write the stubs into `folder`, as a header that the user's warnings leave alone.
std::string cuda_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                      const fs::path& folder);
/// For a source that is not CUDA.
std::string plain_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                       const fs::path& folder);

/// The probe's variable that points to Recipe::instantiate[index].
std::string instance_pointer(size_t index);

}  // namespace kp
