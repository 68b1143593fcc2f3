#include "targets/program/runtime_binding.hpp"

#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/cpu_code.hpp"
#include "targets/missing_symbols.hpp"

namespace kp {

RuntimeBinding bind_to_cpu_runtime(Workspace& workspace, const Strings& objects) {
  const std::string sources = join(workspace.recipe().sources, ", ");
  const fs::path merged = workspace.root() / "merged.o";
  const ProcessResult result =
      merge_objects(workspace, Strings{"--undefined=main"} + objects, merged);
  if (result.status != 0)
    fail(KP_COMPILE_ERROR, "cannot link {}:\n{}", sources, trim(result.errors));

  std::string bytes = read_file(merged);
  for (const ElfFile::Symbol& symbol : ElfFile(bytes).symbols(SHT_SYMTAB)) {
    if (symbol.section != SHN_UNDEF || !is_gpu_library_symbol(symbol.name)) continue;
    fail(KP_COMPILE_ERROR,
         "cannot run {} on the CPU: it uses {}. CUDA's driver API and NVIDIA's binary libraries "
         "are GPU-only.",
         sources, symbol.name);
  }

  const std::string loader = own_prefix() / "lib";
  // RPATH, unlike RUNPATH, is searched before LD_LIBRARY_PATH, which may hold another version.
  return {compile_thunks(workspace, merged),
          {"-cudart", "none", "-cudadevrt", "none", "-lkernport", "-lpthread", "-ldl", "-lrt"},
          {"-L", loader, "-Xlinker", "-rpath=" + loader, "-Wl,--disable-new-dtags"}};
}

}  // namespace kp
