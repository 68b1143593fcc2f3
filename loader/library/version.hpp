#pragma once

#include <deque>
#include <map>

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
  /// Each has a stub that gives its address.
  [[nodiscard]] std::deque<Kernel>& variables() { return variables_; }
  /// Those that have values, by name.
  [[nodiscard]] const std::map<std::string, const Type*>& types() const { return types_; }

 private:
  void add_type(const Type* type);

  fs::path path_;
  SharedObject object_;
  const kp_module& module_;
  std::deque<Kernel> kernels_;
  std::deque<Kernel> variables_;
  std::map<std::string, const Type*> types_;
};

}  // namespace kp
