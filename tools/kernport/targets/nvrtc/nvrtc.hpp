#pragma once

#include <optional>

#include "support/file.hpp"
#include "support/opened_library.hpp"
#include "support/process.hpp"

namespace kp {

/// NVIDIA's compiler library, which takes no host code and starts in a fraction of nvcc's time.
class Nvrtc {
 public:
  struct Output {
    std::string ptx;
    std::string cubin;  ///< empty for a virtual architecture
    Strings instances;  ///< the symbol of each
  };

  explicit Nvrtc(const fs::path& library) : library_(library) {}

  /// `instances` name those of templates. None if it rejects the source.
  [[nodiscard]] std::optional<Output> compile(const std::string& name, const std::string& text,
                                              const Strings& flags, const Strings& instances) const;

 private:
  OpenedLibrary library_;
};

}  // namespace kp
