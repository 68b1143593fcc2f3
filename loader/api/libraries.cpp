#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "library/lookup.hpp"
#include "library/source_build.hpp"
#include "support/text.hpp"

using namespace kp;

kp_status kp_library_load(const char* const* paths, uint64_t path_count,
                          const kp_build_option* options, uint64_t option_count,
                          kp_library* library) {
  return guarded([&] {
    required(library, "library");
    Strings names;
    for (const char* path : required(paths, path_count, "paths")) {
      names.emplace_back(required(path, "path"));
    }
    const fs::path file = library_file_for(names, required(options, option_count, "options"));
    *library = handles::add(std::make_shared<Library>(join(names, ", "), Version::load(file)));
  });
}

kp_status kp_library_close(kp_library library) {
  return guarded([&] { handles::get<Library>(library)->close(); });
}

kp_status kp_library_release(kp_library library) {
  return guarded([&] { handles::release(HandleKind::library, library); });
}

kp_status kp_library_describe(kp_library library, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Library>(library)->current())); });
}

kp_status kp_kernel_find(kp_library library, const char* name, kp_kernel* kernel) {
  return guarded([&] {
    required(kernel, "kernel");
    const auto owner = handles::get<Library>(library);
    const KernelReference found{owner, find_kernel(*owner, required(name, "name"))};
    *kernel = handles::add(std::make_shared<KernelReference>(found));
  });
}

kp_status kp_kernel_release(kp_kernel kernel) {
  return guarded([&] { handles::release(HandleKind::kernel, kernel); });
}

kp_status kp_kernel_describe(kp_kernel kernel, const char** json) {
  return guarded(
      [&] { return_text(json, describe(*handles::get<KernelReference>(kernel)->current())); });
}
