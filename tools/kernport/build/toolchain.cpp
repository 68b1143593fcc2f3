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
std::string host_compiler_name(const std::string& choice) {
  return choice.empty() ? "g++" : fs::is_directory(choice) ? choice + "/g++" : choice;
}

fs::path checked_host_compiler(const Recipe& recipe) {
  const fs::path path = found(find_host_compiler(recipe), host_compiler_name(recipe.host_compiler),
                              host_compiler_remedy);
  if (!is_shell_plain(path.native())) {
    fail(KP_COMPILE_ERROR, "nvcc would hand the compiler's path, {}, to a shell", path.string());
  }
  return path;
}

Strings toolkit_homes() {
  Strings homes{environment("CUDA_HOME"), environment("CUDA_PATH"), "/usr/local/cuda"};
  std::erase(homes, "");
  return homes;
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
  for (const std::string& home : toolkit_homes()) {
    if (auto nvcc = find_program(home + "/bin/nvcc")) return nvcc;
  }
  return std::nullopt;
}

std::optional<fs::path> find_nvrtc() {
  Strings homes = toolkit_homes();
  if (const auto nvcc = find_nvcc()) homes.insert(homes.begin(), nvcc->parent_path().parent_path());
  for (const fs::path home : homes) {
    for (const char* folder : {"lib64", "lib"}) {
      if (const fs::path path = home / folder / "libnvrtc.so.13"; fs::exists(path))
        return fs::absolute(path);
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_host_compiler(const Recipe& recipe) {
  return find_program(host_compiler_name(recipe.host_compiler));
}

fs::path own_prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

Toolchain::Toolchain(const Recipe& recipe)
    : nvcc(found(find_nvcc(), "nvcc", nvcc_remedy)), host_compiler(checked_host_compiler(recipe)) {}

}  // namespace kp
