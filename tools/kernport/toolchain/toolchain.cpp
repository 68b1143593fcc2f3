#include "toolchain/toolchain.hpp"

#include <regex>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

fs::path found(const std::optional<fs::path>& program, const std::string& name,
               const char* remedy) {
  if (!program) fail(KP_COMPILE_ERROR, "cannot build: {} was not found. {}", name, remedy);
  return *program;
}

fs::path checked_host_compiler(const Recipe& recipe) {
  const std::string name = host_compiler_name(recipe.host_compiler);
  const fs::path path = found(find_program(name), name, host_compiler_remedy);
  if (!is_shell_plain(path.native())) {
    fail(KP_COMPILE_ERROR, "nvcc would hand the compiler's path, {}, to a shell", path.string());
  }
  return path;
}

}  // namespace

fs::path own_command() { return fs::canonical("/proc/self/exe"); }

Toolchain::Toolchain(const Recipe& recipe)
    : nvcc(found(find_nvcc(own_prefix()), "nvcc", nvcc_remedy)),
      host_compiler(checked_host_compiler(recipe)) {
  // The recipe has taken these in.
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) unsetenv(name);
  Process listing({nvcc, "--list-gpu-arch"}, false);
  const ProcessResult told = run_process({nvcc, "--version"});
  for (const std::string& name : split(listing.result().output, "\n")) {
    if (name.starts_with("compute_")) architectures.numbers.push_back(std::stoi(name.substr(8)));
  }
  std::smatch version;
  if (!std::regex_search(told.output, version, std::regex(R"(release ((\d+)\.\d+))")))
    fail(KP_COMPILE_ERROR, "cannot build: {} does not run. {}\n{}", nvcc.string(), nvcc_remedy,
         trim(told.errors));
  cuda_major = std::stoi(version[2]);
  architectures.compiler = fmt::format("the nvcc of CUDA {} ({})", version.str(1), nvcc.string());
  if (cuda_major < 12 || architectures.numbers.empty())
    fail(KP_COMPILE_ERROR, "cannot build: {} is too old. {}", architectures.compiler, nvcc_remedy);
}

}  // namespace kp
