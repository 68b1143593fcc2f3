#include "build/toolchain.hpp"

#include <unistd.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

bool is_program(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
}

fs::path found(const std::optional<fs::path>& program, const std::string& name,
               const char* remedy) {
  if (!program) fail(KP_COMPILE_ERROR, "cannot build: {} was not found. {}", name, remedy);
  return *program;
}

/// As for nvcc's -ccbin, `choice` is a compiler or its folder.
fs::path find_host_compiler(const std::string& choice) {
  std::string name = choice.empty() ? "g++" : choice;
  if (!choice.empty() && fs::is_directory(choice)) name += "/g++";
  const fs::path path = found(find_program(name), name, host_compiler_remedy);
  if (!is_shell_plain(path.native())) {
    fail(KP_COMPILE_ERROR, "nvcc would hand the compiler's path, {}, to a shell", path.string());
  }
  return path;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Strings{"."} : split(environment("PATH"), ":")) {
    if (const fs::path path = fs::path(folder) / name; is_program(path)) return fs::absolute(path);
  }
  return std::nullopt;
}

std::optional<fs::path> find_nvcc() {
  // nvcc finds its toolkit from the path that it is run by, so a link to it must be followed.
  if (const auto nvcc = find_program("nvcc")) {
    const fs::path real = fs::canonical(*nvcc);
    return real.filename() == "nvcc" ? real : *nvcc;
  }
  for (const std::string& home :
       {environment("CUDA_HOME"), environment("CUDA_PATH"), std::string("/usr/local/cuda")}) {
    if (const auto nvcc = find_program(home + "/bin/nvcc"); nvcc && !home.empty()) return nvcc;
  }
  return std::nullopt;
}

fs::path own_prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

Toolchain::Toolchain(const Recipe& recipe)
    : nvcc(found(find_nvcc(), "nvcc", nvcc_remedy)),
      host_compiler(find_host_compiler(recipe.host_compiler)) {}

}  // namespace kp
