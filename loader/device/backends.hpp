#pragma once

#include "device/device.hpp"

namespace kp {

/// What the layers above ask of the back ends, apart from a Device. The C API fills it in as the
/// loader is loaded.
struct Backends {
  Device* (*start_gpu)(const Gpu& gpu);
  Device* (*start_cpu)(int index);
  /// Runs a function that may free or unload, so that it ruins no other library's capture.
  void (*run_beside_captures)(const std::function<void()>& function);

  /// What a kernel library's CPU code calls. The second comes before the library is closed, with
  /// any address in it.
  const kp_host& (*cpu_host)();
  void (*forget_cpu_code)(const void* address);
  /// As Device::load_module for cpu:0, without starting that device.
  std::unique_ptr<Module> (*load_cpu_module)(const std::string& image, const std::string& name);

  /// The checker's record of which bytes on the CPU device nothing has written.
  void (*mark_unwritten)(const void* address, size_t size);
  void (*mark_written)(const void* address, size_t size);
  void (*copy_written_state)(const void* to, const void* from, size_t size);
};
inline constinit Backends backends{};

/// Set for good once KERNPORT_CHECK has been in force. The checker may then hold bytes of any
/// buffer as unwritten, so whatever writes on the CPU device must tell it.
inline std::atomic<bool> follows_written_bytes{false};

}  // namespace kp
