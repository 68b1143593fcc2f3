#pragma once

#include "build/workspace.hpp"
#include "signature/model.hpp"

namespace kp {

/// Adds the unit's extern "C" host functions, and those named with `export`, from the DWARF of a
/// host compile. `device_symbols` are those of its device code, which have host twins.
void probe_host_functions(Workspace& workspace, Unit& unit,
                          const std::set<std::string>& device_symbols);

}  // namespace kp
