#pragma once

#include <kernport/kernport_module.h>

#include "support/file.hpp"

namespace kp {

/// A kernel library, mapped from a private copy. The file may then be overwritten,
/// and loading its path again gives the new code, where dlopen would give the old.
class SharedObject {
 public:
  /// `bytes` must have been checked. `path` is where they came from, and may be empty.
  SharedObject(const fs::path& path, std::string bytes);

  /// What its kernport_module() gives, which is yet to be checked.
  [[nodiscard]] const kp_module* module() const;

  [[nodiscard]] std::string bytes() const { return copy_.file.read_all(); }

 private:
  struct Copy {
    Copy(const std::string& label, std::string_view bytes);
    Copy(const Copy&) = delete;
    Copy& operator=(const Copy&) = delete;
    ~Copy();

    void open();

    File file;
    std::string name;
    void* handle = nullptr;
  };

  Copy copy_;
};

}  // namespace kp
