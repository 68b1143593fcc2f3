#pragma once

#include <dlfcn.h>

#include "support/error.hpp"

namespace kp {

/// A shared library that only some commands need, and that the others must start without. It stays
/// open.
class OpenedLibrary {
 public:
  explicit OpenedLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY)) {
    if (!handle_) throw Error(KP_SYSTEM_ERROR, dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (!address) throw Error(KP_SYSTEM_ERROR, dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace kp
