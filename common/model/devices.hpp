#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kp {

enum class DeviceKind : uint8_t { cuda, cpu };

constexpr const char* name_of(DeviceKind kind) { return kind == DeviceKind::cuda ? "cuda" : "cpu"; }

struct DeviceProperties {
  int64_t multiprocessors;
  int64_t threads_per_multiprocessor;
  int64_t max_shared;
  int64_t total_memory;
  bool clusters;
};

struct Gpu {
  int index = 0;
  std::string name;
  std::string architecture;  ///< such as "sm_90"
  DeviceProperties properties{};
  bool has_pools = true;  ///< false on some virtual GPUs
};

/// The machine's driver and GPUs.
struct CudaSystem {
  /// Why there is no GPU, as a clause.
  [[nodiscard]] const char* absence() const {
    return driver.empty() ? "no NVIDIA driver is installed" : "no GPU is visible";
  }

  std::string driver;  ///< the newest CUDA version that it supports; empty if there is none
  std::vector<Gpu> gpus;
};

/// A device that is asked for by name.
struct DeviceRequest {
  /// What KERNPORT_DEVICE asks for.
  static DeviceRequest from_environment();
  /// "cpu", "cuda", "cpu:N" or "cuda:N".
  static DeviceRequest from_id(const std::string& id);
  static DeviceRequest from_id_or_environment(const std::string& id) {
    return id.empty() ? from_environment() : from_id(id);
  }

  /// The GPU that meets the request, or none for the CPU. Fails if a GPU was named and is missing.
  [[nodiscard]] std::optional<Gpu> choose(const CudaSystem& system) const;

  std::optional<DeviceKind> kind;
  int index = 0;
  bool by_environment = false;
};

/// Tells the user, who asked for no device, why it is the CPU.
void announce_cpu(const CudaSystem& system);

/// What KERNPORT_CPU_DEVICES asks for, or 0.
int cpu_devices_asked_for();

}  // namespace kp
