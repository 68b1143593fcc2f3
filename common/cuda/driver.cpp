#include "cuda/driver.hpp"

#include <dlfcn.h>

#include "support/error.hpp"

namespace kp {
namespace {

/// Null if there is no driver.
template <class Function>
Function exported(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function>(library ? dlsym(library, name) : nullptr);
}

}  // namespace

int driver_cuda() {
  const auto ask = exported<PFN_cuDriverGetVersion_v2020>("cuDriverGetVersion");
  int version = 0;
  // The toolkit's stub of the driver refuses.
  return ask && ask(&version) == CUDA_SUCCESS ? version : 0;
}

std::string driver_version() {
  const int version = driver_cuda();
  return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void* find_driver_function(const char* name, int version) {
  const auto find = exported<PFN_cuGetProcAddress_v12000>("cuGetProcAddress_v2");
  void* address = nullptr;
  if (find) find(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  return address;
}

void* Driver::require(const char* name, int version) {
  if (void* address = find_driver_function(name, version)) return address;
  fail(KP_DEVICE_ERROR,
       "the NVIDIA driver, which is for CUDA {}, has no {}. Kernport needs version {} or later, "
       "for CUDA {}. Update it, or set KERNPORT_DEVICE=cpu.",
       driver_version(), name, oldest_driver, oldest_driver_cuda / 1000);
}

[[gnu::cold, gnu::noinline]] const Driver& Driver::find_all() {
  static const Driver instance;
  found = &instance;
  return instance;
}

}  // namespace kp
