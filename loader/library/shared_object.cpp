#include "library/shared_object.hpp"

#include <dlfcn.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

SharedObject::SharedObject(const fs::path& path, std::string_view bytes)
    : copy_(File::in_memory(path.filename())) {
  copy_.write(bytes, "a private copy");
  // Not /proc/self, which a debugger would take for its own.
  name_ = fs::canonical("/proc/self") / "fd" / std::to_string(copy_.descriptor());
  handle_ = dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle_) throw Error(KP_LIBRARY_ERROR, replace_all(dlerror(), name_ + ": ", ""));
}

SharedObject::~SharedObject() {
  dlclose(handle_);
  // glibc keeps some libraries mapped, and finds them by name. The name must then stay taken.
  if (void* kept = dlopen(name_.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
    dlclose(kept);
    copy_.abandon();
  }
}

const kp_module& SharedObject::module() const {
  const auto entry =
      reinterpret_cast<decltype(&kernport_module)>(dlsym(handle_, "kernport_module"));
  const kp_module* module = entry ? entry() : nullptr;
  if (!module) fail(KP_LIBRARY_ERROR, "its kernport_module() gives no description");
  if (module->abi_version != KP_MODULE_ABI_VERSION) {
    fail(KP_LIBRARY_ERROR,
         "it has ABI version {}, and this Kernport reads version {}. Update Kernport, or build the "
         "library again.",
         module->abi_version, KP_MODULE_ABI_VERSION);
  }
  return *module;
}

}  // namespace kp
