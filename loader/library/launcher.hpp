#pragma once

#include <boost/noncopyable.hpp>
#include <functional>

#include "device/device.hpp"
#include "library/listing.hpp"
#include "library/stub_interface.hpp"
#include "model/geometry.hpp"

namespace kp {

class Kernel;

/// What a stub has handed to launch_cuda.
struct StubArguments {
  std::vector<uint64_t> values;
  std::vector<void*> addresses;
};

/// A launch that has passed every check.
struct Launch {
  const Geometry& geometry;
  Queue& queue;
  std::byte* frame;                    ///< as Frame::data()
  void* result = nullptr;              ///< for a host function, or a variable's address
  bool has_bare_addresses = false;     ///< see KP_LAUNCH_BARE_ADDRESSES
  StubArguments* from_stub = nullptr;  ///< for this frame, if the stub need not be called again
};

/// Does more before and after a launch, which it queues by calling `queue`.
using LaunchWrapper = std::function<void(const Launch& launch, const std::function<void()>& queue)>;

/// How one kernel starts on one device: by a call of its stub through libffi; or for a code image,
/// which has no stubs, straight from the device's table.
class Launcher : boost::noncopyable {
 public:
  /// Loads the kernel's code there. `wrapper` may be null.
  Launcher(Kernel& kernel, Device& device, LaunchWrapper wrapper, const Launcher* next);
  ~Launcher() = default;

  [[nodiscard]] Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const ReadyKernel& ready() const { return ready_; }
  /// The kernel's launcher for another device, or null.
  [[nodiscard]] const Launcher* next() const { return next_; }

  void launch(const Launch& launch) const;
  /// Calls the stub, and launches nothing. Null unless it is one that only forwards its arguments.
  std::unique_ptr<StubArguments> run_stub_once(std::byte* frame) const;

 private:
  void prepare_stub(const kp_function& function);
  void prepare_symbol(const ImageSymbol& symbol);
  void queue(const Launch& launch) const;
  void queue_wrapped(const Launch& launch) const;
  /// Returns what a stub does.
  int32_t call_symbol(const kp_launch& launch, std::byte* frame) const;

  Kernel& kernel_;
  const Signature& signature_;
  Device& device_;
  const char* name_;
  LaunchWrapper wrapper_;
  const Launcher* next_;
  ReadyKernel ready_;
  void (*stub_)() = nullptr;
  void* variable_ = nullptr;  ///< the address of an image's variable
  std::optional<StubInterface> interface_;
  std::vector<size_t> offsets_;  ///< in a frame, of the values of an image's kernel
};

}  // namespace kp
