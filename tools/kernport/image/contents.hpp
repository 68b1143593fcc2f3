#pragma once

#include "model/fatbin.hpp"
#include "signature/debug_info.hpp"
#include "support/process.hpp"

namespace kp {

/// All that a code image tells of its kernels and variables.
struct ImageContents {
  /// Takes anything for which is_code_image holds. Fails with a LibraryError if it is broken.
  explicit ImageContents(const std::string& bytes);
  /// Of a cubin or PTX, whose types are in the debug information of another build.
  ImageContents(const std::string& code, const DebugInfo& debug);

  /// Takes the user's declaration of a kernel or a variable, and returns the indices of the entries
  /// that it is for. Fails with an ArgumentError if the image contradicts it.
  std::vector<size_t> declare(const std::string& declaration);

  /// CBOR, for the loader. It includes `code`.
  [[nodiscard]] std::string description(const std::string& code = "") const;

  std::vector<KernelInfo> entries;
  std::vector<ModuleRange> modules;
  Strings architectures;
  std::string toolkit;

 private:
  void add_fatbin(std::string_view bytes, size_t offset);
  void add_module(std::string cubin, const std::string& ptx, const DebugInfo* debug = nullptr);
};

}  // namespace kp
