#pragma once

#include <kernport/kernport_module.h>

#include "support/file.hpp"

namespace kp {

/// A kernel library, mapped from a private copy. The file may then be overwritten,
/// and loading its path again gives the new code, where dlopen would give the old.
class SharedObject {
 public:
  /// `bytes` must have been checked.
  SharedObject(const fs::path& path, std::string_view bytes);
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  ~SharedObject();

  /// The library's description, of a version that this loader reads.
  [[nodiscard]] const kp_module& module() const;

  [[nodiscard]] std::string bytes() const { return copy_.read_all(); }

 private:
  File copy_;
  std::string name_;
  void* handle_ = nullptr;
};

}  // namespace kp
