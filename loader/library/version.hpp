#pragma once

#include <deque>

#include "library/kernel.hpp"
#include "library/shared_object.hpp"

namespace kp {

/// One loaded build of a library. Whatever runs its code holds a reference to it.
class Version {
 public:
  /// Fails with a LibraryError that names the file and the cause.
  static std::shared_ptr<Version> load(const fs::path& path);

  explicit Version(const fs::path& path);
  Version(const Version&) = delete;
  Version& operator=(const Version&) = delete;
  /// Waits for the work that its kernels have queued.
  ~Version();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const kp_module& module() const { return module_; }
  [[nodiscard]] std::deque<Kernel>& kernels() { return kernels_; }

 private:
  fs::path path_;
  SharedObject object_;
  const kp_module& module_;
  std::deque<Kernel> kernels_;
};

}  // namespace kp
