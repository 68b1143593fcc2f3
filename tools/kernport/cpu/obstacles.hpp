#pragma once

#include "engine/program.hpp"
#include "signature/model.hpp"
#include "signature/ptx.hpp"

/// Finds the functions that the CPU device cannot run.
namespace kp {

/// What a kernel that the probe has found is called in a target's PTX.
std::optional<std::string> symbol_in(const PtxModule& module, const KernelInfo& kernel);

/// Blocks each of the unit's kernels that the interpreter refuses. `ptx` is the unit's own, and
/// `program` has it, and all that it is linked with.
void block_by_ptx(Unit& unit, const std::string& ptx, engine::Program& program);

/// The PTX of all the relocatable device code in an object.
Strings relocatable_ptx(const fs::path& object);

/// The verdict on the driver API, NVIDIA's binary libraries, and what the stand-in runtime lacks.
/// The link would find the real ones, and hand them the host's memory.
std::optional<std::string> gpu_only_symbol(const std::string& symbol);

}  // namespace kp
