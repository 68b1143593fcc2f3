#pragma once

#include <span>

#include "signature/model.hpp"
#include "signature/ptx.hpp"
#include "toolchain/toolchain.hpp"

/// Finds the functions that the CPU device cannot run.

namespace kp {

/// What a kernel that the probe has found is called in a target's PTX.
std::optional<std::string> symbol_in(const PtxModule& module, const KernelInfo& kernel);

/// Blocks each kernel that the interpreter refuses. Each unit comes with its own PTX, and `modules`
/// has those, and all that they are linked with.
void block_by_ptx(std::span<const std::pair<Unit*, std::string>> units, const Strings& modules);

/// The PTX of all the relocatable device code in an object.
Strings relocatable_ptx(const fs::path& object);

/// The verdict on the driver API, NVIDIA's binary libraries, and what the stand-in runtime lacks.
/// The link would find the real ones, and hand them the host's memory.
std::optional<std::string> gpu_only_symbol(const Toolchain& toolchain, const std::string& symbol);

}  // namespace kp
