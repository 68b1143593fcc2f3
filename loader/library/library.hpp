#pragma once

#include <functional>

#include "library/version.hpp"
#include "support/error.hpp"
#include "support/shared_cell.hpp"

namespace kp {

class Source;

/// What a kp_library stands for: the version that is in service.
class Library : public std::enable_shared_from_this<Library> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::library;

  /// `label` is what the user asked to load, for messages. A built library has no source.
  Library(std::string label, std::shared_ptr<Version> version, std::shared_ptr<const Source> source)
      : label_(std::move(label)), version_(std::move(version)), source_(std::move(source)) {}

  /// A library that has this instance too, and is closed with this one. Null if there is no source.
  std::shared_ptr<Library> with_instance(const std::string& name);

  /// The same, with the kernels that a declaration fits. Null unless this is a code image.
  std::shared_ptr<Library> with_declaration(const std::string& declaration);

  /// The library that serves `device`: this one, a build of the source for it, or for a further
  /// CPU device a copy with variables of its own. Null if that would block, and may not.
  std::shared_ptr<Library> on(Device& device, bool may_block = true);

  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] std::shared_ptr<Version> current() const {
    auto version = version_.get();
    if (!version) fail(KP_LIBRARY_ERROR, "the library {} has been closed", label_);
    return version;
  }

  /// Null if it has been closed. Only inside a Borrowing.
  [[nodiscard]] Version* borrow() const { return version_.borrow(); }

  /// Every device on which it, or a library that is closed with it, may have work queued.
  std::set<Device*> devices();
  void close();

 private:
  std::shared_ptr<Library> extend(std::shared_ptr<Version> version,
                                  std::shared_ptr<const Source> source);
  std::vector<std::shared_ptr<Library>> extensions();

  std::string label_;
  SharedCell<Version> version_;
  std::shared_ptr<const Source> source_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Library>> extensions_;
  std::map<std::string, std::shared_ptr<Library>> by_device_;  ///< null for this one
};

/// What a kp_kernel stands for: a kernel of the library's current version, or several of one name.
struct KernelReference {
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  KernelReference(std::shared_ptr<Library> owner, std::string text, std::vector<size_t> indices)
      : library(std::move(owner)), name(std::move(text)), candidates(std::move(indices)) {}

  /// The first. Shares the ownership of the version, which stays loaded while this is held.
  [[nodiscard]] std::shared_ptr<Kernel> current() const {
    auto version = library->current();
    Kernel* kernel = &version->kernels()[candidates[0]];
    return {std::move(version), kernel};
  }

  /// The same kernels in Library::on(device). The result lasts as long as this does.
  const KernelReference* on(Device& device, bool may_block = true) {
    return home_.load(std::memory_order_relaxed) == &device ? this : find_on(device, may_block);
  }

  /// The launcher of a single kernel that has run there before, or null. Only inside a Borrowing.
  const Launcher* borrow_launcher(Device& device) {
    const KernelReference* own = candidates.size() == 1 ? on(device, false) : nullptr;
    Version* version = own ? own->library->borrow() : nullptr;
    return version ? version->kernels()[own->candidates[0]].ready_launcher(device) : nullptr;
  }

  std::shared_ptr<Library> library;
  std::string name;
  std::vector<size_t> candidates;

 private:
  const KernelReference* find_on(Device& device, bool may_block);

  std::atomic<const Device*> home_{nullptr};  ///< one that `library` itself serves
  std::mutex mutex_;
  std::map<const Library*, std::unique_ptr<KernelReference>> elsewhere_;
};

}  // namespace kp
