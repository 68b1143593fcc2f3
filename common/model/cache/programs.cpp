#include "model/cache/programs.hpp"

#include <unistd.h>

#include "support/text.hpp"

namespace kp {
namespace {

bool is_program(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
}

Strings toolkit_homes(const fs::path& prefix) {
  // NVIDIA's wheels: where tools/dev puts them, and beside the Python package.
  // Those of CUDA 12 have a folder each, and no nvcc.
  const fs::path wheels = prefix.parent_path().parent_path() / "nvidia";
  Strings homes{environment("CUDA_HOME"), environment("CUDA_PATH"), prefix / "toolkit/nvidia/cu13",
                wheels / "cu13",          wheels / "cuda_nvrtc",    "/usr/local/cuda"};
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

std::optional<fs::path> find_nvcc(const fs::path& prefix) {
  // nvcc finds its toolkit from the path that it is run by, so a link to it must be followed.
  if (const auto nvcc = find_program("nvcc")) {
    const fs::path real = fs::canonical(*nvcc);
    return real.filename() == "nvcc" ? real : *nvcc;
  }
  for (const std::string& home : toolkit_homes(prefix)) {
    if (auto nvcc = find_program(home + "/bin/nvcc")) return nvcc;
  }
  return std::nullopt;
}

std::optional<fs::path> find_nvrtc(const fs::path& prefix) {
  Strings homes = toolkit_homes(prefix);
  if (const auto nvcc = find_program("nvcc"))
    homes.insert(homes.begin(), fs::canonical(*nvcc).parent_path().parent_path());
  for (const fs::path home : homes) {
    for (const char* file : {"lib64/libnvrtc.so.13", "lib/libnvrtc.so.13", "lib64/libnvrtc.so.12",
                             "lib/libnvrtc.so.12"}) {
      if (const fs::path path = home / file; is_there(path)) return fs::canonical(path);
    }
  }
  return std::nullopt;
}

bool has_toolchain(const fs::path& prefix, const std::string& host_compiler) {
  return find_nvcc(prefix) && find_program(host_compiler_name(host_compiler));
}

std::string host_compiler_name(const std::string& choice) {
  if (choice.empty()) return find_program("g++") || !find_program("clang++") ? "g++" : "clang++";
  return fs::is_directory(choice) ? choice + "/g++" : choice;
}

}  // namespace kp
