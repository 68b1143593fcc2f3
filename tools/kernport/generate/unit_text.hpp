#pragma once

#include "build/workspace.hpp"
#include "signature/model.hpp"

namespace kp {

/// The files that the compilers are given. Each includes the user's source as it is.
std::string probe_text(Workspace& workspace, const Unit& unit);
std::string cuda_text(Workspace& workspace, const Unit& unit);
std::string cpu_text(Workspace& workspace, const Unit& unit, bool lockstep);

}  // namespace kp
