#include "library/shared_object.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include "device/backends.hpp"
#include "library/origin.hpp"
#include "support/error.hpp"
#include "support/fork.hpp"
#include "support/text.hpp"

namespace kp {

SharedObject::Copy::Copy(const std::string& label, std::string_view content)
    : file(File::in_memory(label)), name(names->of(*file)) {
  file->write(content, "a private copy");
  void* mapped = mmap(nullptr, content.size(), PROT_READ, MAP_PRIVATE, file->descriptor(), 0);
  if (mapped == MAP_FAILED) fail_errno(KP_SYSTEM_ERROR, "cannot map a private copy");
  bytes = {static_cast<const char*>(mapped), content.size()};
}

// A fork frees only some of the locks that dlopen and dlclose take.
void SharedObject::Copy::open() {
  const ForkGuard guard;
  handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw Error(KP_LIBRARY_ERROR, dlerror());
  file.reset();
  names.reset();
}

SharedObject::Copy::~Copy() {
  munmap(const_cast<char*>(bytes.data()), bytes.size());
  const ForkGuard guard;
  if (handle) dlclose(handle);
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
  connect_ = reinterpret_cast<decltype(connect_)>(dlsym(copy_.handle, "kernport_connect"));
  if (connect_) connect_(&backends.cpu_host());
}

SharedObject::~SharedObject() {
  if (connect_) backends.forget_cpu_code(reinterpret_cast<const void*>(connect_));
}

const kp_module* SharedObject::module() const {
  const auto entry =
      reinterpret_cast<decltype(&kernport_module)>(dlsym(copy_.handle, "kernport_module"));
  return entry ? entry() : nullptr;
}

}  // namespace kp
