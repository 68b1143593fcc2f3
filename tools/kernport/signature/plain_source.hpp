#pragma once

#include <functional>

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

/// Sources in C and C++, which nvcc hands to the host compiler as they are. Each function fails
/// with a CompileError that holds the compiler's message.
namespace kp {

/// For the host compiler, in every object that holds a library's code.
inline Strings object_flags() { return {"-O2", "-fvisibility=hidden"}; }

std::string preprocess_plain(Workspace& workspace, const Unit& unit);

/// Gives the object of a text that includes the unit's source. After a failure it tries again, for
/// as long as `mend` says that it has changed the text.
std::string compile_plain(Workspace& workspace, const Unit& unit, const fs::path& folder,
                          const std::function<std::string()>& text_of,
                          const std::function<bool(const std::string& errors)>& mend = {});

}  // namespace kp
