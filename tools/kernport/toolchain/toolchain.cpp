#include "toolchain/toolchain.hpp"

#include "support/error.hpp"

namespace kp {
namespace {

fs::path found(const std::optional<fs::path>& program, const std::string& name,
               const char* remedy) {
  if (!program) fail(KP_COMPILE_ERROR, "cannot build: {} was not found. {}", name, remedy);
  return *program;
}

fs::path checked_host_compiler(const Recipe& recipe) {
  const std::string name = host_compiler_name(recipe);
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
      host_compiler(checked_host_compiler(recipe)) {}

}  // namespace kp
