#pragma once

#include "toolchain/preprocessed.hpp"
#include "toolchain/toolchain.hpp"

namespace kp {

struct BuiltLibrary {
  std::string bytes;
  Strings notes;  ///< warnings, and the kernels that a target lacks
  FilesRead files;
  /// False if part of it failed for a reason that may pass.
  bool repeatable = true;
  bool is_image = false;        ///< NVRTC's work, with its description
  bool lacks_defaults = false;  ///< an image cannot hold the source's default arguments
};

/// Makes a kernel library. Fails with a CompileError that holds the compiler's message.
BuiltLibrary build_library(const Recipe& asked);

/// Replaces a file in one step, so that no reader sees half of it.
void publish_file(const fs::path& path, std::string_view bytes, fs::perms permissions);

}  // namespace kp
