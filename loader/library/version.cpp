#include "library/version.hpp"

#include <set>
#include <span>

#include "support/error.hpp"

namespace kp {

constexpr uint32_t max_functions = 1U << 20U;

std::shared_ptr<Version> Version::load(const fs::path& path) {
  require_regular_file(path);
  try {
    return std::make_shared<Version>(path);
  } catch (const Error& error) {
    fail(error.status(), "cannot load {}: {}", path.string(), error.what());
  }
}

Version::Version(const fs::path& path)
    : path_(fs::absolute(path)), object_(path), module_(object_.module()) {
  if (module_.function_count > max_functions ||
      (module_.function_count > 0 && !module_.functions)) {
    fail(KP_LIBRARY_ERROR, "its list of kernels is broken");
  }
  for (const kp_function& function : std::span(module_.functions, module_.function_count)) {
    kernels_.emplace_back(module_, function);
  }
}

Version::~Version() {
  std::set<Device*> used;
  for (const Kernel& kernel : kernels_) {
    for (Device* device : kernel.devices()) used.insert(device);
  }
  for (Device* device : used) {
    try {
      // A launch on the CPU holds this version until it ends, so there is nothing to wait for.
      if (device->kind() == DeviceKind::cuda) device->synchronize();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // A fault on the GPU is permanent, so the next call reports it.
    }
  }
}

}  // namespace kp
