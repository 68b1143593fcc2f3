#include "cpu/toolkit_wrappers.hpp"

#include <fmt/core.h>

namespace kp {
namespace {

std::string wrapper(const std::string& name) {
  // These are GPU-only. With the namespace there, only the functions that use it are left out.
  if (name.starts_with("cub/")) return "namespace cub {}\n";
  if (name.starts_with("thrust/") && name != "thrust/complex.h") return "namespace thrust {}\n";

  // cuRAND declares these for the host, with other types, and only its MTGP32 generator reads them.
  const bool curand = name.starts_with("curand");
  return fmt::format(
      "#ifndef __CUDACC__\n#include_next <{0}>\n#else\n"
      "#pragma push_macro(\"__CUDA_ARCH__\")\n#undef __CUDA_ARCH__\n#undef __CUDACC__\n"
      "{1}#include_next <{0}>\n{2}#include <kernport/cpu/after_toolkit.hpp>\n"
      "#pragma pop_macro(\"__CUDA_ARCH__\")\n#define __CUDACC__ 1\n#endif\n",
      name,
      curand ? "#define blockDim curand_mtgp32_block\n#define threadIdx curand_mtgp32_thread\n"
             : "",
      curand ? "#undef blockDim\n#undef threadIdx\n" : "");
}

}  // namespace

void write_toolkit_wrappers(const fs::path& folder, const std::set<std::string>& names,
                            const fs::path& toolkit) {
  for (const std::string& name : names) {
    if (name.starts_with('/') || name.find("..") != std::string::npos) continue;
    std::error_code unreadable;
    if (!fs::is_regular_file(toolkit / name, unreadable) &&
        !fs::is_regular_file(toolkit / "cccl" / name, unreadable))
      continue;
    fs::create_directories((folder / name).parent_path());
    write_file(folder / name, wrapper(name));
  }
}

}  // namespace kp
