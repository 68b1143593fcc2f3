#pragma once

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

/// Completes a unit from the DWARF of a host compile, where it needs that: the types that the
/// device's DWARF gives badly or loses, the extern "C" host functions, and those named with
/// `export`. `device_symbols` are those of its device code, which have host twins.
void probe_host(Workspace& workspace, Unit& unit, const std::set<std::string>& device_symbols);

}  // namespace kp
