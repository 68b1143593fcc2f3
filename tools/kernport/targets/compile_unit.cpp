#include "targets/compile_unit.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/cpu_code.hpp"
#include "targets/plain_stubs.hpp"
#include "toolchain/diagnostics.hpp"

namespace kp {
namespace {

/// What a build does with the source's tests of KERNPORT_CPU.
enum class Branches : uint8_t { none_seen, taken, skipped };

struct Attempt {
  std::string architecture;
  Branches branches;
};

bool has_cpu_branches(const Unit& unit) {
  return std::ranges::any_of(unit.files.user, [](const std::string& file) {
    return read_file(file).find("KERNPORT_CPU") != std::string::npos;
  });
}

/// A source's branches for the CPU may call host functions from a kernel, as version 1 allowed. The
/// rest of it can still run.
std::vector<Attempt> attempts_for(const Recipe& recipe, const Unit& unit) {
  std::vector<Attempt> attempts;
  for (const Branches branches : has_cpu_branches(unit)
                                     ? std::vector{Branches::taken, Branches::skipped}
                                     : std::vector{Branches::none_seen}) {
    for (const std::string& architecture : cpu_architectures(recipe))
      attempts.push_back({architecture, branches});
  }
  return attempts;
}

CompiledUnit compile_as(const Attempt& attempt, Workspace& workspace, Unit& unit) {
  Strings flags = cpu_code_flags(workspace.recipe(), attempt.architecture);
  if (attempt.branches == Branches::taken) {
    // Of such a call in a __host__ __device__ function, nvcc only warns, and leaves it out.
    std::erase(flags, "-w");
    flags.emplace_back("-Werror=cross-execution-space-call");
  }
  return compile_cuda(workspace, unit, DeviceKind::cpu, flags,
                      attempt.branches == Branches::skipped ? "" : "#define KERNPORT_CPU 1\n");
}

/// Such as "a.cu:3: expected a type"; none unless the message tells of an error in a source.
std::optional<std::string> first_error_in(const std::string& message) {
  const auto errors = read_errors(message);
  if (errors.empty() || errors[0].places[0].line == 0) return std::nullopt;
  const Place& place = errors[0].places[0];
  return fmt::format("{}:{}: {}", place.file, place.line, errors[0].message);
}

}  // namespace

CpuUnit compile_for_cpu(Workspace& workspace, Unit& unit) {
  if (unit.language != FileKind::cuda) return {{compile_plain(workspace, unit, DeviceKind::cpu)}};
  std::vector<std::optional<std::string>> obstacles;
  for (const KernelInfo& kernel : unit.kernels)
    obstacles.push_back(kernel.obstacle(DeviceKind::cpu));
  std::string failure;
  for (const Attempt& attempt : attempts_for(workspace.recipe(), unit)) {
    // Such a source has said that it is not for the CPU.
    if (attempt.branches == Branches::skipped && failure.find("#error") != std::string::npos) break;
    try {
      CpuUnit built{compile_as(attempt, workspace, unit)};
      built.warnings.clear();
      if (attempt.branches == Branches::skipped) {
        built.warnings =
            fmt::format("{} is built for the CPU without KERNPORT_CPU, with which nvcc rejects {}",
                        unit.source, first_error_in(failure).value_or("it"));
      }
      return built;
    } catch (const Error& error) {
      if (error.status() != KP_COMPILE_ERROR) throw;
      if (failure.empty()) failure = error.what();
    }
    for (size_t i = 0; i < obstacles.size(); ++i)
      unit.kernels[i].obstacle(DeviceKind::cpu) = obstacles[i];
  }
  const auto error = first_error_in(failure);
  for (KernelInfo& kernel : unit.kernels)
    kernel.block(DeviceKind::cpu, error ? "for compute_80, nvcc rejects " + *error : failure);
  return {{}, error.has_value()};
}

}  // namespace kp
