#include "checking/users_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "support/file.hpp"

namespace kp::checking {
namespace {

/// These also hold for a library that was built on another machine.
constexpr std::array foreign_paths{
    "/usr/include/*",
    "/usr/local/include/*",
    "*/sysroot/usr/include/*",
    "*/include/c++/*",
    "*/lib/gcc/*",
    "*/lib/clang/*",
    "/usr/local/cuda*/include/*",
    "/opt/cuda*/include/*",
    "*/targets/*-linux/include/*",
    "*/nvidia/cu1[0-9]/include/*",
    "*-packages/nvidia/*/include/*",
    "*/include/cccl/*",
    "*nvrtc_builtin_header.h",
    "*/include/kernport/*",
    "*/share/kernport/std/*",
    "*.cudafe1.*",
};

/// A folder that holds one of these is the root of NVIDIA's headers.
struct HeaderRoot {
  const char* folder;
  const char* landmark;
};
constexpr std::array header_roots{
    HeaderRoot{"include", "cuda_runtime_api.h"}, HeaderRoot{"cub", "cub.cuh"},
    HeaderRoot{"thrust", "device_vector.h"}, HeaderRoot{"cuda", "std/version"}};

bool path_matches(const fs::path& path, const char* pattern) {
  return fnmatch(pattern, path.c_str(), 0) == 0;
}

bool is_below_header_root(const fs::path& path) {
  for (fs::path folder = path.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
    const auto is_root = [&](const HeaderRoot& root) {
      return folder.filename() == root.folder && is_there(folder / root.landmark);
    };
    if (std::ranges::any_of(header_roots, is_root)) return true;
  }
  return false;
}

/// A build's folder is removed at its end. Its links stand for the user's paths.
bool was_generated(const fs::path& path) {
  return path_matches(path, "*/kernport-?\?\?\?\?\?/*") && !path_matches(path, "*/link-*-end*") &&
         !is_there(path);
}

}  // namespace

bool is_users(const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  const auto matches = [&](const char* pattern) { return path_matches(path, pattern); };
  return !file.empty() && std::ranges::none_of(foreign_paths, matches) && !was_generated(path) &&
         !is_below_header_root(path);
}

}  // namespace kp::checking
