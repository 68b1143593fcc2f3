#include <set>

#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/current.hpp"
#include "library/loading.hpp"
#include "library/saving.hpp"
#include "library/variables.hpp"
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

kp_status kp_library_save(kp_library library, const char** data, uint64_t* size) {
  return guarded([&] {
    required(size, "size");
    std::string bytes = save(*handles::get<Library>(library)->current());
    const size_t length = bytes.size();
    return_text(data, std::move(bytes));
    *size = length;
  });
}

kp_status kp_library_load_again(kp_library library, kp_library* replacement) {
  return waiting([&] {
    required(replacement, "replacement");
    *replacement = handles::add(handles::get<Library>(library)->load_again());
  });
}

kp_status kp_library_reload(kp_library library, kp_library replacement) {
  return waiting([&] {
    const auto own = handles::get<Library>(library);
    own->replace_with(replacement != 0 ? *handles::get<Library>(replacement) : *own->load_again());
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
  return guarded(
      [&] { return_text(json, describe(handles::get<Library>(library)->current()->build())); });
}

kp_status kp_library_kernel_names(kp_library library, const char** names) {
  return guarded([&] {
    const auto revision = handles::get<Library>(library)->current();
    std::set<std::string_view> seen;
    std::string text;
    for (const auto* list : {&revision->build().kernels(), &revision->build().templates()}) {
      for (const Kernel& kernel : *list) {
        const std::string& name = kernel.signature().name;
        if (seen.insert(name).second) text += name + "\n";
      }
    }
    return_text(names, text);
  });
}

kp_status kp_library_instantiate(kp_library library, const char* const* names, uint64_t count) {
  return waiting([&] {
    Strings all;
    for (const char* name : required(names, count, "names"))
      all.emplace_back(required(name, "a name"));
    handles::get<Library>(library)->current()->instantiate(std::move(all));
  });
}

kp_status kp_library_dtype(kp_library library, const char* name, kp_dtype* dtype) {
  return guarded([&] {
    const auto revision = handles::get<Library>(library)->current();
    const auto& types = revision->build().types();
    Strings names;
    for (const auto& entry : types) names.push_back(entry.first);
    if (!types.contains(required(name, "name"))) {
      fail(KP_NOT_FOUND_ERROR, "{} has no type named {}. It has {}.", revision->label(), name,
           names.empty() ? "none" : join(names, ", "));
    }
    *required(dtype, "dtype") = types.at(name)->dtype;
  });
}

kp_status kp_library_global(kp_library library, const char* name, kp_buffer* buffer) {
  return waiting([&] {
    required(buffer, "buffer");
    const auto revision = handles::get<Library>(library)->current();
    *buffer = add_variable_handle(revision->variable(required(name, "name"), current_device()));
  });
}
