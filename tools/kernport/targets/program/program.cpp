#include "targets/program/program.hpp"

#include <unistd.h>

#include "signature/probe.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/check_object.hpp"
#include "targets/cpu_code.hpp"
#include "targets/link.hpp"
#include "targets/program/runtime_binding.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/parallel.hpp"
#include "toolchain/source_text.hpp"

namespace kp {
namespace {

struct ProgramObject {
  fs::path file;
  std::string warnings;
  FilesRead files;
  std::string ptx;  ///< these two only in a check build
  Unit unit;
};

/// The flags to try for a source's device code, in order.
std::vector<Strings> device_code_flags(const Recipe& recipe) {
  if (recipe.cuda) return {gencode_flags(code_for(recipe.architectures))};
  std::vector<Strings> choices;
  for (const std::string& architecture : cpu_architectures(recipe)) {
    // No build for a GPU gives the warnings.
    std::erase(choices.emplace_back(cpu_code_flags(recipe, architecture)), "-w");
  }
  return choices;
}

/// A check build can tell the line that launched a kernel.
Strings host_code_flags(const Recipe& recipe) {
  return recipe.check ? Strings{"-O2", "-g1", "-fno-optimize-sibling-calls"} : Strings{"-O2"};
}

ProgramObject compile_source(Workspace& workspace, size_t index, FileKind language) {
  const Recipe& recipe = workspace.recipe();
  const std::string& source = recipe.sources[index];
  const fs::path folder = workspace.folder(fmt::format("unit-{}", index));
  const char* plain_suffix = language == FileKind::c ? "c" : "cpp";
  // nvcc derives the names of file-local symbols from this one, so each unit has its own.
  const fs::path text =
      folder / fmt::format("unit{}.{}", index, language == FileKind::cuda ? "cu" : plain_suffix);
  write_file(text,
             (recipe.cpu ? "#define KERNPORT_CPU 1\n" : "") + workspace.include_source(source));
  const auto nvcc = [&](const Strings& flags) {
    return workspace.nvcc(recipe.cpu ? Workspace::Purpose::cpu_code : Workspace::Purpose::code,
                          folder, flags,
                          host_code_flags(recipe) + workspace.preprocessor_flags(source));
  };
  const auto warnings_of = [&](const ProcessResult& result) {
    if (result.status != 0) fail_to_compile(source, text, result.errors);
    return tidy_output(text, result.errors);
  };

  ProgramObject object{folder / "unit.o"};
  ProcessResult compiled;
  for (const Strings& flags : device_code_flags(recipe)) {
    compiled = nvcc(Strings{"-c", "--keep", "--keep-dir", folder, text, "-o", object.file} + flags);
    if (compiled.status == 0) break;
  }
  object.warnings = warnings_of(compiled);
  if (language != FileKind::cuda) {
    warnings_of(nvcc({"-E", text, "-o", folder / "unit.ii"}));
    object.files.toolkit_include = workspace.toolkit_include();
  }
  for (const fs::path& kept : fs::directory_iterator(folder)) {
    if (kept.extension() == ".ii") object.files.add(read_file(kept), workspace);
    if (kept.extension() == ".ptx" && recipe.check) object.ptx = read_file(kept);
  }
  return object;
}

/// With no kernels if the probe fails. Their pointers then go by their positions.
Unit probe_if_possible(Workspace& workspace, size_t index) try {
  return probe(workspace, index);
} catch (const Error& error) {
  if (error.status() != KP_COMPILE_ERROR && error.status() != KP_LIBRARY_ERROR) throw;
  return {};
}

bool has_own_kernels(const ProgramObject& object) {
  return !object.ptx.empty() && std::ranges::any_of(object.files.user, [](const std::string& file) {
    return read_file(file).find("__global__") != std::string::npos;
  });
}

ProgramObject build_source(Workspace& workspace, size_t index) {
  const Recipe& recipe = workspace.recipe();
  const std::string& source = recipe.sources[index];
  const bool needs_probe = recipe.check && cuda_use(recipe, source) == CudaUse::certain;
  auto unit = std::async(needs_probe ? std::launch::async : std::launch::deferred,
                         probe_if_possible, std::ref(workspace), index);
  ProgramObject object;
  compile_in_its_language(recipe, source, [&](FileKind language) {
    object = compile_source(workspace, index, language);
  });
  if (needs_probe || has_own_kernels(object)) object.unit = unit.get();
  return object;
}

std::string link_program(Workspace& workspace, const Strings& objects, const FilesRead& files) {
  const Recipe& recipe = workspace.recipe();
  const fs::path folder = workspace.folder("link");
  Strings flags = Strings{"-o", folder / "program"} + objects;
  Strings host_flags = Strings{"-Wl,--as-needed"} + linker_flags(recipe, files);
  if (recipe.cpu) {
    const RuntimeBinding binding = bind_to_cpu_runtime(workspace, objects);
    // It goes first, so that no library of the user's supplies CUDA's own runtime.
    flags = Strings{binding.object} + flags + binding.nvcc_flags;
    host_flags = binding.host_flags + host_flags;
  }
  flags = flags + (recipe.cuda && recipe.relocatable ? device_code_flags(recipe).front()
                                                     : Strings{"--no-device-link"});
  for (const std::string& name : recipe.libraries) flags.push_back("-l" + name);
  const ProcessResult linked = workspace.nvcc(Workspace::Purpose::code, folder, flags, host_flags);
  if (linked.status == 0) return read_file(folder / "program");

  const std::string sources = join(recipe.sources, ", ");
  if (linked.errors.find("undefined reference to `main'") != std::string::npos) {
    fail(KP_COMPILE_ERROR,
         "cannot run {}: there is no main function. Add one, or make a library with `kernport "
         "build`.",
         sources);
  }
  fail(KP_COMPILE_ERROR, "cannot link {}:\n{}", sources, trim(linked.errors));
}

}  // namespace

BuiltLibrary build_program(const Recipe& asked) {
  const Toolchain toolchain(asked);
  const Recipe recipe = toolchain.architectures.fit(asked);
  if (isatty(STDERR_FILENO) != 0)
    fmt::print(stderr, "kernport: building {} (once; it is cached)\n", join(recipe.sources, ", "));
  Workspace workspace(recipe, toolchain);
  const auto compile = [&](size_t index) { return build_source(workspace, index); };
  BuiltLibrary built;
  Strings objects;
  CheckObject check;
  for (const ProgramObject& object : in_parallel(recipe.sources.size(), compile)) {
    if (!object.warnings.empty()) fmt::print(stderr, "{}\n", object.warnings);
    objects.push_back(object.file);
    built.files.add(object.files);
    check.add(object.unit, object.ptx);
  }
  if (recipe.check) objects.push_back(check.compile(workspace));
  built.bytes = link_program(workspace, objects + workspace.objects(), built.files);
  return built;
}

}  // namespace kp
