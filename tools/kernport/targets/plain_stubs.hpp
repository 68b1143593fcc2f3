#pragma once

#include "signature/plain_source.hpp"

namespace kp {

/// The object of a C or C++ source, with its stubs for `device`. A function whose stub does not
/// compile is blocked with the reason.
std::string compile_plain(Workspace& workspace, Unit& unit, DeviceKind device);

}  // namespace kp
