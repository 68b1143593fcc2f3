#pragma once

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

/// The file that a probe compiles. It includes the user's source as it is.
std::string probe_text(Workspace& workspace, const Unit& unit);

/// What comes before the instances there.
std::string probe_head(Workspace& workspace, const Unit& unit);

/// The probe's variable that points to Recipe::instantiate[index].
std::string instance_pointer(size_t index);

}  // namespace kp
