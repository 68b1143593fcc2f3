#pragma once

#include <functional>

#include "library/version.hpp"
#include "support/error.hpp"
#include "support/shared_cell.hpp"

namespace kp {

/// What a kp_library stands for: the version that is in service.
class Library {
 public:
  static constexpr HandleKind handle_kind = HandleKind::library;

  /// Builds the library again with one more instance of a template. Empty for a built library.
  using Instantiate = std::function<std::shared_ptr<Version>(const std::string& name)>;

  /// `label` is what the user asked to load, for messages.
  Library(std::string label, std::shared_ptr<Version> version, Instantiate instantiate = {})
      : label_(std::move(label)),
        version_(std::move(version)),
        instantiate_(std::move(instantiate)) {}

  /// A library that has this instance too, and is closed with this one. Null if there is no source.
  std::shared_ptr<Library> with_instance(const std::string& name) {
    if (!instantiate_) return nullptr;
    auto other = std::make_shared<Library>(label_, instantiate_(name));
    const std::scoped_lock guard(mutex_);
    extensions_.push_back(other);
    return other;
  }

  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] std::shared_ptr<Version> current() const {
    auto version = version_.get();
    if (!version) fail(KP_LIBRARY_ERROR, "the library {} has been closed", label_);
    return version;
  }

  void close() {
    version_.exchange(nullptr);
    const std::scoped_lock guard(mutex_);
    for (const auto& extension : extensions_) {
      if (const auto other = extension.lock()) other->close();
    }
  }

 private:
  std::string label_;
  SharedCell<Version> version_;
  Instantiate instantiate_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Library>> extensions_;
};

/// What a kp_kernel stands for: a kernel of the library's current version, or several of one name.
struct KernelReference {
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  /// The first. Shares the ownership of the version, which stays loaded while this is held.
  [[nodiscard]] std::shared_ptr<Kernel> current() const {
    auto version = library->current();
    Kernel* kernel = &version->kernels()[candidates[0]];
    return {std::move(version), kernel};
  }

  std::shared_ptr<Library> library;
  std::string name;
  std::vector<size_t> candidates;
};

}  // namespace kp
