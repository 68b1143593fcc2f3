#pragma once

#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "support.hpp"

using Answer = void(int*, int);

/// The file of a build of plugin.cu for the device in use.
inline std::filesystem::path plugin_file(int version, const std::string& number = "int") {
  const auto library =
      kernport::load(tests_folder / "kernels/plugin.cu",
                     {.defines = {"VERSION=" + std::to_string(version), "NUMBER=" + number}});
  return nlohmann::json::parse(library.info())["path"].get<std::string>();
}

/// Writes in place, as cp does.
inline void overwrite(const std::filesystem::path& path, const std::filesystem::path& source) {
  std::ofstream(path, std::ios::binary) << std::ifstream(source, std::ios::binary).rdbuf();
}

struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("kernport-test-" + std::to_string(getpid()));
};

template <class Kernel>
int version_of(const Kernel& answer) {
  const auto out = kernport::zeros<int>(2);
  answer({.threads = 1}, out, 0);
  return out.to_vector()[0];
}
