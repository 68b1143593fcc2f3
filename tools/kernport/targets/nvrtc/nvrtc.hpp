#pragma once

#include <map>
#include <memory>

#include "support/process.hpp"
#include "targets/nvrtc/forked_task.hpp"

namespace kp {

/// One compile by NVRTC, NVIDIA's compiler library, which takes no host code and starts in a
/// fraction of nvcc's time. Each has a process of its own: two hold one another up in threads, and
/// a process that has opened NVRTC is slow to end.
class NvrtcCompile {
 public:
  struct Input {
    std::string name;
    std::string text;
    Strings flags;
    Strings instances;                           ///< of templates, by their addresses
    std::map<std::string, std::string> headers;  ///< texts, by the names that include them
    std::string folder;  ///< for relative paths; empty if it has been removed
  };

  struct Output {
    bool compiled = false;
    std::string log;                 ///< why not
    std::vector<int> architectures;  ///< those that it offers, if it has not compiled
    std::string ptx;
    std::string cubin;  ///< empty for a virtual architecture
    Strings instances;  ///< the symbol of each
  };

  NvrtcCompile(const fs::path& library, const Input& input);

  /// Starts a process for a later compile, so that it opens NVRTC meanwhile.
  static void start_ahead(const fs::path& library);

  /// Waits for it.
  [[nodiscard]] Output get() const;

 private:
  std::unique_ptr<ForkedTask> task_;
};

}  // namespace kp
