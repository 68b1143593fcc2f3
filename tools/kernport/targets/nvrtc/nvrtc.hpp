#pragma once

#include <optional>

#include "support/opened_library.hpp"
#include "support/process.hpp"
#include "targets/nvrtc/forked_task.hpp"

namespace kp {

/// NVIDIA's compiler library, which takes no host code and starts in a fraction of nvcc's time.
class Nvrtc {
 public:
  struct Input {
    std::string name;
    std::string text;
    Strings flags;
    Strings instances;  ///< of templates, by their addresses
  };

  struct Output {
    std::string ptx;
    std::string cubin;  ///< empty for a virtual architecture
    Strings instances;  ///< the symbol of each
  };

  /// One compile, in a process of its own. Two hold one another up in threads; and to give back a
  /// compile's memory takes a tenth of its time, which this process then spends on the result.
  class Compile {
   public:
    Compile(const Nvrtc& nvrtc, const Input& input);
    /// Waits for it. None if NVRTC rejects the source.
    [[nodiscard]] std::optional<Output> get() const;

   private:
    ForkedTask task_;
  };

  explicit Nvrtc(const fs::path& library) : library_(library) {}

 private:
  [[nodiscard]] std::string compile(const Input& input) const;

  OpenedLibrary library_;
};

}  // namespace kp
