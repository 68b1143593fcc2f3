#include <set>

#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/current.hpp"
#include "library/loading.hpp"
#include "library/lookup.hpp"
#include "support/text.hpp"

using namespace kp;

kp_status kp_library_load(const char* const* paths, uint64_t path_count,
                          const kp_build_option* options, uint64_t option_count,
                          kp_library* library) {
  return waiting([&] {
    required(library, "library");
    Strings names;
    for (const char* path : required(paths, path_count, "paths")) {
      names.emplace_back(required(path, "path"));
    }
    *library = handles::add(load_library(names, required(options, option_count, "options")));
  });
}

kp_status kp_library_load_data(const void* data, uint64_t size, const kp_build_option* options,
                               uint64_t option_count, kp_library* library) {
  return waiting([&] {
    required(library, "library");
    const auto bytes = required(static_cast<const char*>(data), size, "data");
    *library = handles::add(load_library_data({bytes.begin(), bytes.end()},
                                              required(options, option_count, "options")));
  });
}

kp_status kp_library_compile(const char* source, const kp_build_option* options,
                             uint64_t option_count, kp_library* library) {
  return waiting([&] {
    required(library, "library");
    *library = handles::add(
        compile_library(required(source, "source"), required(options, option_count, "options")));
  });
}

kp_status kp_library_close(kp_library library) {
  return settling([&] {
    const auto found = handles::get<Library>(library);
    const auto each_device = [devices = found->devices()](void (Device::*wait)()) {
      for (Device* device : devices) {
        try {
          if (device->is_asynchronous()) (device->*wait)();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
          // A fault on the GPU is permanent, so the next call reports it.
        }
      }
    };
    each_device(&Device::await);
    found->close();
    each_device(&Device::synchronize);
  });
}

kp_status kp_library_release(kp_library library) {
  return release_handle(HandleKind::library, library);
}

kp_status kp_library_describe(kp_library library, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Library>(library)->current())); });
}

kp_status kp_library_kernel_names(kp_library library, const char** names) {
  return guarded([&] {
    const auto version = handles::get<Library>(library)->current();
    std::set<std::string_view> seen;
    std::string text;
    for (const Kernel& kernel : version->kernels()) {
      const std::string& name = kernel.signature().name;
      if (seen.insert(name).second) text += name + "\n";
    }
    return_text(names, text);
  });
}

kp_status kp_library_dtype(kp_library library, const char* name, kp_dtype* dtype) {
  return guarded([&] {
    const auto owner = handles::get<Library>(library);
    const auto version = owner->current();
    Strings names;
    for (const auto& entry : version->types()) names.push_back(entry.first);
    if (!version->types().contains(required(name, "name"))) {
      fail(KP_NOT_FOUND_ERROR, "{} has no type named {}. It has {}.", owner->label(), name,
           names.empty() ? "none" : join(names, ", "));
    }
    *required(dtype, "dtype") = version->types().at(name)->dtype;
  });
}

kp_status kp_library_global(kp_library library, const char* name, kp_buffer* buffer) {
  return waiting([&] {
    required(buffer, "buffer");
    Device& device = current_device();
    const auto own = handles::get<Library>(library)->on(device);
    *buffer = handles::add(find_global(*own, required(name, "name"), device));
  });
}

kp_status kp_kernel_find(kp_library library, const char* name, kp_kernel* kernel) {
  return waiting([&] {
    required(kernel, "kernel");
    *kernel = handles::add(find_kernel(handles::get<Library>(library), required(name, "name")));
  });
}

kp_status kp_kernel_release(kp_kernel kernel) { return release_handle(HandleKind::kernel, kernel); }

kp_status kp_kernel_signature(kp_kernel kernel, const char** signature) {
  return guarded(
      [&] { return_text(signature, signatures_of(*handles::get<KernelReference>(kernel))); });
}

kp_status kp_kernel_describe(kp_kernel kernel, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<KernelReference>(kernel))); });
}
