#include "targets/build.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "signature/kernel_templates.hpp"
#include "signature/probe.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/cpu_target.hpp"
#include "targets/link.hpp"
#include "targets/missing_symbols.hpp"
#include "targets/settle.hpp"
#include "toolchain/parallel.hpp"

namespace kp {
namespace {

void require_exports(const std::vector<Unit>& units, const Recipe& recipe) {
  for (const std::string& name : recipe.exports) {
    const auto has_it = [&](const Unit& unit) {
      return std::ranges::count(unit.kernels, name, &KernelInfo::name) > 0;
    };
    if (std::ranges::any_of(units, has_it)) continue;
    fail(KP_NOT_FOUND_ERROR,
         "cannot export {}: the sources define no such function, or only an inline one that "
         "nothing uses",
         name);
  }
}

void list_templates(std::vector<Unit>& units) {
  KernelTemplates all;
  for (const Unit& unit : units) std::ranges::copy(unit.templates, std::back_inserter(all));
  std::ranges::move(template_entries(all), std::back_inserter(units[0].kernels));
}

Strings obstacle_notes(const std::vector<Unit>& units) {
  Strings notes;
  for (const Unit& unit : units) {
    for (const KernelInfo& kernel : unit.kernels) {
      const std::string cuda = kernel.obstacle(DeviceKind::cuda).value_or("");
      const std::string cpu = kernel.obstacle(DeviceKind::cpu).value_or("");
      if (!cuda.empty()) {
        notes.push_back(fmt::format("{} will not run{}: {}", kernel.name,
                                    cuda == cpu ? "" : " on the GPU", cuda));
      }
      if (!cpu.empty() && cpu != cuda)
        notes.push_back(fmt::format("{} will not run on the CPU: {}", kernel.name, cpu));
    }
  }
  return notes;
}

}  // namespace

BuiltLibrary build_library(const Recipe& asked) {
  const Toolchain toolchain(asked);
  const Recipe recipe = toolchain.architectures.fit(asked);
  Workspace workspace(recipe, toolchain);
  auto units = in_parallel(recipe.sources.size(), [&](size_t i) { return probe(workspace, i); });
  require_exports(units, recipe);
  settle_units(units, recipe);

  Linker linker(workspace, units);
  // Each target writes only its own obstacle of each kernel.
  auto pending = std::async(std::launch::async, [&] {
    return recipe.cuda ? build_for_cuda(workspace, units) : CudaBuild();
  });
  std::optional<CpuBuild> cpu;
  if (recipe.cpu) cpu.emplace(workspace, units);
  const CudaBuild cuda = pending.get();
  if (cpu) cpu->block_borrowing(cuda.objects);

  list_templates(units);
  const fs::path library = workspace.root() / "library.so";
  const auto block_missing_on_gpu = [&](const std::string& errors) {
    const fs::path merged = workspace.root() / "cuda.o";
    return !cuda.objects.empty() && merge_objects(workspace, cuda.objects, merged).status == 0 &&
           block_by_symbols(units, DeviceKind::cuda, merged, missed_by_linker(errors));
  };
  const auto retreat = [&](const std::string& errors) {
    const bool on_cpu = cpu && cpu->block_missing(errors);
    return block_missing_on_gpu(errors) || on_cpu || (cpu && cpu->give_up(errors));
  };
  ProcessResult linked;
  do {
    linked = linker.link(cuda, cpu ? cpu->objects() : Strings(), library);
  } while (linked.status != 0 && retreat(linked.errors));
  if (linked.status != 0) {
    fail(KP_COMPILE_ERROR, "cannot link {}:\n{}", join(recipe.sources, ", "), trim(linked.errors));
  }

  BuiltLibrary built{read_file(library), cuda.notes + obstacle_notes(units), cuda.files};
  for (const Unit& unit : units) built.files.add(unit.files);
  if (cpu) built.files.add(cpu->files());
  if (cpu) built.notes = built.notes + cpu->notes();
  built.repeatable = !cpu || cpu->repeatable();
  return built;
}

void publish_file(const fs::path& path, std::string_view bytes, fs::perms permissions) {
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), getpid());
  try {
    File(partial, O_WRONLY | O_CREAT | O_TRUNC, permissions).write(bytes, path);
    fs::rename(partial, path);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

}  // namespace kp
