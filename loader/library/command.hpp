#pragma once

#include "support/process.hpp"

namespace kp {

/// The folder that has the loader's lib folder in it.
fs::path installed_prefix();
/// The `kernport` command that is installed beside the loader.
fs::path command_file();
/// Whether it would find both nvcc and the host compiler.
bool command_has_toolchain();

/// Whether this call was left pending for that command, whose result run_command now holds.
bool command_has_ended(const Strings& words, const std::string& input);

/// Set by a thread whose builds need no notice of a long wait.
inline thread_local bool builds_quietly = false;

/// Runs the command, and returns what it prints, less the last newline. Its failure becomes this
/// call's. A call with a limit may be left pending. `label` names what is being built, for the
/// notice of a long wait. A build of inline source may go to a BuildServer.
std::string run_command(const Strings& words, const std::string& input, const std::string& label,
                        bool is_inline = false);

}  // namespace kp
