#pragma once

#include <future>

#include "targets/cuda_target.hpp"

namespace kp {

/// For the host compiler: the user's flags for the linker, and the folders of libraries.
Strings linker_flags(const Recipe& recipe, const FilesRead& files);

/// Links the targets' objects with the library's description.
class Linker {
 public:
  /// Starts to compile the description, which the targets seldom change.
  Linker(Workspace& workspace, const std::vector<Unit>& units);

  ProcessResult link(const CudaBuild& cuda, const Strings& cpu_objects, const fs::path& library);

 private:
  void describe(const Strings& architectures);

  Workspace& workspace_;
  const std::vector<Unit>& units_;
  fs::path folder_;
  std::string text_;
  std::shared_future<ProcessResult> described_;
};

}  // namespace kp
