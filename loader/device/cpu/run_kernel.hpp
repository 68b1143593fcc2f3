#pragma once

#include "engine/launch.hpp"

namespace kp {

/// Runs a launch with the cores' turn. A fault's text is the whole message: "NAME faulted on the
/// CPU in block ...".
///
/// On a thread that is in a stub, the launch may reach the host's memory if the stub was given a
/// bare address, it ends when the call is abandoned, and its fault also makes the call fail.
std::optional<engine::Fault> run_on_cpu(engine::Launch launch);

}  // namespace kp
