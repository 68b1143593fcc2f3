#include "library/shared_object.hpp"

#include <dlfcn.h>

#include "library/origin.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

SharedObject::Copy::Copy(const std::string& label, std::string_view bytes)
    : file(File::in_memory(label)), name(name_of(file)) {
  file.write(bytes, "a private copy");
}

void SharedObject::Copy::open() {
  handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw Error(KP_LIBRARY_ERROR, dlerror());
}

SharedObject::Copy::~Copy() {
  if (handle) dlclose(handle);
  // glibc keeps some libraries mapped, and finds them by name. The name must then stay taken.
  if (void* kept = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
    dlclose(kept);
    file.abandon();
  }
}

SharedObject::SharedObject(const fs::path& path, std::string bytes)
    : copy_(path.filename(), bytes) {
  try {
    const auto shim = OriginShim::make(Needs(ElfFile(bytes)), path.parent_path(), copy_.name);
    std::optional<Copy> first;
    if (shim) first.emplace("origin", shim->bytes).open();
    copy_.open();
  } catch (const Error& error) {
    throw Error(error.status(), replace_all(error.what(), copy_.name + ": ", ""));
  }
}

const kp_module* SharedObject::module() const {
  const auto entry =
      reinterpret_cast<decltype(&kernport_module)>(dlsym(copy_.handle, "kernport_module"));
  return entry ? entry() : nullptr;
}

}  // namespace kp
