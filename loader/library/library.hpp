#pragma once

#include "library/version.hpp"
#include "support/error.hpp"
#include "support/shared_cell.hpp"

namespace kp {

/// What a kp_library stands for: the version that is in service.
class Library {
 public:
  static constexpr HandleKind handle_kind = HandleKind::library;

  /// `label` is what the user asked to load, for messages.
  Library(std::string label, std::shared_ptr<Version> version)
      : label_(std::move(label)), version_(std::move(version)) {}

  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] std::shared_ptr<Version> current() const {
    auto version = version_.get();
    if (!version) fail(KP_LIBRARY_ERROR, "the library {} has been closed", label_);
    return version;
  }

  void close() { version_.exchange(nullptr); }

 private:
  std::string label_;
  SharedCell<Version> version_;
};

/// What a kp_kernel stands for: a kernel of the library's current version.
struct KernelReference {
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  /// Shares the ownership of the version, which stays loaded while this is held.
  [[nodiscard]] std::shared_ptr<Kernel> current() const {
    auto version = library->current();
    Kernel* kernel = &version->kernels()[index];
    return {std::move(version), kernel};
  }

  std::shared_ptr<Library> library;
  size_t index;
};

}  // namespace kp
