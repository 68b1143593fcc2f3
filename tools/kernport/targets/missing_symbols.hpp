#pragma once

#include <functional>

#include "signature/model.hpp"
#include "toolchain/workspace.hpp"

namespace kp {

/// Why an undefined symbol stands in the way, or none if it does not.
using SymbolVerdict = std::function<std::optional<std::string>(const std::string& symbol)>;

/// Blocks each function whose stub for `device` can reach a symbol that stands in the way.
/// Returns whether it blocked any.
bool block_by_symbols(std::vector<Unit>& units, DeviceKind device, const fs::path& object,
                      const SymbolVerdict& verdict);

/// The verdict on the symbols that a failed link missed.
SymbolVerdict missed_by_linker(const std::string& output);

/// Joins objects into one. Without its groups, an inline function in it stays its own.
ProcessResult merge_objects(Workspace& workspace, const Strings& objects, const fs::path& merged);

}  // namespace kp
