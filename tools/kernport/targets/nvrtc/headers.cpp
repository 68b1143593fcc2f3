#include "targets/nvrtc/headers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "toolchain/toolchain.hpp"

namespace kp {

Strings nvrtc_include_folders(const fs::path& library) {
  const fs::path home = library.parent_path().parent_path();
  Strings folders{home / "include", home / "include/cccl"};
  if (home.filename() != "cuda_nvrtc") return folders;
  for (const char* wheel : {"cuda_runtime", "cuda_nvcc", "cuda_cccl", "curand"})
    folders.push_back(home.parent_path() / wheel / "include");
  return folders;
}

std::map<std::string, std::string> substitute_headers(const Strings& folders,
                                                      const std::set<std::string>& users_names) {
  const std::string c_library = "#include <kernport/c_library.cuh>\n";
  std::map<std::string, std::string> headers{
      {"kernport/c_library.cuh", read_file(own_prefix() / "include/kernport/stub/c_library.cuh")}};
  for (const std::string name : {"assert", "float", "inttypes", "limits", "math", "stddef",
                                 "stdint", "stdio", "stdlib", "string"})
    headers[name + ".h"] = headers["c" + name] = c_library;
  for (const char* name :
       {"array", "bit", "complex", "functional", "limits", "tuple", "type_traits", "utility"}) {
    headers[name] =
        fmt::format("{}#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n",
                    c_library, name);
  }
  const auto has = [&](const char* name) {
    return std::ranges::any_of(folders,
                               [&](const fs::path& folder) { return is_there(folder / name); });
  };
  headers["cuda.h"] = headers["device_launch_parameters.h"] = "";
  if (!has("cuda_runtime.h") || !has("crt/host_defines.h"))
    headers["cuda_runtime.h"] = headers["cuda_runtime_api.h"] = "";
  for (const std::string& name : users_names) headers.erase(name);
  return headers;
}

}  // namespace kp
