#include "targets/cpu_code.hpp"

#include <regex>

#include "signature/probe.hpp"
#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

Strings cpu_architectures(const Recipe& recipe) {
  Strings architectures{std::to_string(cpu_architecture)};
  if (const std::string own = probe_architecture(recipe); std::stoi(own) > cpu_architecture)
    architectures.push_back(own);
  return architectures;
}

Strings cpu_code_flags(const Recipe& recipe, const std::string& architecture) {
  Strings flags{fmt::format("-gencode=arch=compute_{0},code=compute_{0}", architecture),
                "--no-compress", "-w"};
  if (!recipe.has_debug_cpu_code()) flags.emplace_back("-lineinfo");
  // Undocumented. -G keeps the bugs too, but loses the user's line inside a library's function.
  if (recipe.check) flags.emplace_back("-Xcicc=-O0");
  return flags;
}

bool is_runtime_symbol(const std::string& symbol) {
  static const std::regex name(R"((__cuda|cuda[A-Z])\w*)");
  return (symbol.starts_with("cuda") || symbol.starts_with("__cuda")) &&
         std::regex_match(symbol, name);
}

std::string runtime_prefix(const Toolchain& toolchain) {
  return toolchain.cuda_major == 12 ? "cuda12:" : "";
}

bool is_gpu_library_symbol(const std::string& symbol) {
  static const std::regex name(
      "(cu|cublas|cufft|curand|cusparse|cusolver|cudnn|cupti|cutensor|nccl|nvrtc|nvjpeg|nvJitLink"
      R"(|nvml|npp[ics]?)[A-Z]\w*)");
  return symbol.find_first_of("cn") == 0 && std::regex_match(symbol, name);
}

std::string compile_thunks(Workspace& workspace, const fs::path& merged) {
  std::string bytes = read_file(merged);
  std::string text = fmt::format(
      "#define KERNPORT_RUNTIME_PREFIX \"{}\"\n#include <kernport/stub/{}.h>\n",
      runtime_prefix(workspace.toolchain()), workspace.recipe().program ? "program" : "thunk");
  for (const ElfFile::Symbol& symbol : ElfFile(bytes).symbols(SHT_SYMTAB)) {
    if (symbol.section == SHN_UNDEF && is_runtime_symbol(symbol.name))
      text += fmt::format("KERNPORT_THUNK({})\n", symbol.name);
  }
  const fs::path folder = workspace.folder("thunks");
  write_file(folder / "thunks.c", text);
  const ProcessResult result =
      workspace.host_compiler({"-x", "c", "-fPIC", "-I", own_prefix() / "include", "-c",
                               folder / "thunks.c", "-o", folder / "thunks.o"});
  if (result.status != 0)
    fail(KP_COMPILE_ERROR, "cannot compile the calls of the CPU device:\n{}", trim(result.errors));
  return folder / "thunks.o";
}

}  // namespace kp
