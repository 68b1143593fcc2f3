#pragma once

#include <kernport/kernport_module.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "support/handles.hpp"

namespace kp {

class Device;

enum class DeviceKind : uint8_t { cuda, cpu };

constexpr const char* name_of(DeviceKind kind) { return kind == DeviceKind::cuda ? "cuda" : "cpu"; }

using Size3 = std::array<uint32_t, 3>;

/// The most that one kernel can ask of one device. The defaults are those of every CUDA GPU,
/// but for shared memory, where they are those of the largest.
struct Limits {
  static constexpr uint32_t device_threads = 1024;
  static constexpr Size3 block{1024, 1024, 64};
  static constexpr Size3 grid{2147483647, 65535, 65535};

  uint32_t threads = device_threads;  ///< in a block of this kernel
  uint32_t launch_bounds = 0;         ///< 0 if it declares none
  uint32_t registers = 0;             ///< for each thread; 0 on the CPU
  uint32_t static_shared = 0;
  uint32_t shared = 227 * 1024;  ///< static and dynamic together
};

/// A queue of work, which runs in order.
class Stream {
 public:
  static constexpr HandleKind handle_kind = HandleKind::stream;

  explicit Stream(Device& device) : device_(device) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  [[nodiscard]] Device& device() const { return device_; }
  /// What a stub finds in kp_launch.stream.
  [[nodiscard]] virtual void* native() = 0;

  virtual void synchronize() = 0;
  virtual std::byte* allocate(size_t size) = 0;
  /// Frees memory after the work that is already queued.
  virtual void deallocate(std::byte* memory) noexcept = 0;
  virtual void zero(std::byte* memory, size_t size) = 0;
  virtual void copy(std::byte* to, const std::byte* from, size_t size) = 0;
  /// Both have finished with the host's memory when they return.
  virtual void upload(std::byte* to, const void* from, size_t size) = 0;
  virtual void download(void* to, const std::byte* from, size_t size) = 0;

 private:
  Device& device_;
};

/// A kernel that is ready on one device.
struct ReadyKernel {
  void* function = nullptr;
  Limits limits;
};

/// A call of a stub, which the device makes once it has set the scene.
class StubCall {
 public:
  virtual int32_t operator()(const kp_launch& launch) const = 0;

 protected:
  ~StubCall() = default;
};

/// A GPU, or the CPU. Devices last until the process ends.
class Device {
 public:
  static constexpr HandleKind handle_kind = HandleKind::device;

  struct Identity {
    DeviceKind kind;
    int index;
    std::string name;
    std::string architecture;
  };

  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] DeviceKind kind() const { return identity_.kind; }
  [[nodiscard]] uint64_t handle() const { return handle_; }
  [[nodiscard]] Stream& default_stream() const { return *stream_; }
  [[nodiscard]] uint64_t default_stream_handle() const { return stream_handle_; }

  virtual std::shared_ptr<Stream> create_stream() = 0;
  /// Loads the kernel's code, and finds its limits.
  virtual ReadyKernel prepare(const kp_module& module, const kp_function& function) = 0;
  /// How many blocks of a kernel run at once, which bounds a cooperative launch.
  virtual uint64_t max_resident_blocks(void* function, uint32_t threads, uint32_t shared) = 0;
  /// Fills in `launch.host`, makes the call, and turns its failure into an Error.
  virtual void run(kp_launch& launch, const StubCall& call) = 0;
  virtual void synchronize() = 0;

 protected:
  Device(Identity identity, std::shared_ptr<Stream> stream)
      : identity_(std::move(identity)),
        stream_(std::move(stream)),
        handle_(handles::add(std::shared_ptr<Device>(this, [](Device*) {}))),
        stream_handle_(handles::add(stream_)) {}

 private:
  Identity identity_;
  std::shared_ptr<Stream> stream_;
  uint64_t handle_;
  uint64_t stream_handle_;
};

/// The limits that a library states, which hold on any device.
inline Limits declared_limits(const kp_function& function) {
  Limits limits;
  limits.launch_bounds = function.max_threads;
  if (function.max_threads != 0) limits.threads = std::min(limits.threads, function.max_threads);
  limits.static_shared = function.static_shared;
  return limits;
}

}  // namespace kp
