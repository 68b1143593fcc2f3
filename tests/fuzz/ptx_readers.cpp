#include "backends/cpu/engine/program.hpp"
#include "ptx/reader.hpp"
#include "readers.hpp"
#include "signature/ptx.hpp"
#include "signature/ptx_state.hpp"

using namespace kp;

namespace {

/// The bytes that a program allocates for it.
uint64_t check_variable(const ptx::Variable& variable) {
  fuzz::require(variable.initial.size() <= variable.size(), "initial values fit their variable");
  for (const ptx::Relocation& address : variable.relocations) {
    fuzz::require(address.offset + address.size <= variable.size(), "an address fits its variable");
    fuzz::require(address.first_byte + address.size <= 8, "an address has 8 bytes");
  }
  return ptx::is_device_wide(variable.space) ? variable.size() + variable.alignment : 0;
}

/// The bytes that a program allocates for its variables.
uint64_t check_body(const ptx::Body& body) {
  for (size_t index = 0; index < body.source_lines.size(); ++index) {
    const auto caller = body.source_lines[index].inlined_at;
    fuzz::require(!caller || *caller < index, "a line is inlined at an earlier one");
  }
  int scopes = 0;
  uint64_t bytes = 0;
  for (const ptx::Statement& statement : body.statements) {
    if (std::holds_alternative<ptx::OpenScope>(statement)) ++scopes;
    if (std::holds_alternative<ptx::CloseScope>(statement))
      fuzz::require(--scopes >= 0, "a scope opens before it closes");
    if (const auto* variable = std::get_if<ptx::Variable>(&statement))
      bytes += check_variable(*variable);
  }
  fuzz::require(scopes == 0, "each scope closes");
  return bytes;
}

/// Whether every kernel can run on the CPU.
bool lower_kernels(const std::string& text) {
  engine::Program program({text});
  bool all_run = true;
  for (const ptx::Function& function : program.module(0).functions) {
    const engine::Kernel* kernel = program.kernel(function.name);
    if (!kernel) continue;
    fuzz::require(!kernel->code != kernel->obstacle.empty(), "a kernel has code or an obstacle");
    all_run = all_run && kernel->code;
  }
  return all_run;
}

}  // namespace

bool fuzz::read_ptx(std::string bytes) {
  // A sanitizer ends the process where calloc would fail.
  constexpr uint64_t most_allocated = uint64_t{1} << 26U;
  bool all_run = false;
  return accepts([&] {
           const ptx::Module module = ptx::read_module(bytes);
           uint64_t allocated = 0;
           for (const auto& variable : module.variables) allocated += check_variable(variable);
           for (const ptx::Function& function : module.functions)
             accepts([&] { allocated += check_body(ptx::read_body(function)); });
           accepts([&] { const PtxModule declarations(bytes); });
           const PtxUses uses(bytes);
           all_run = allocated <= most_allocated && lower_kernels(bytes);
         }) &&
         all_run;
}
