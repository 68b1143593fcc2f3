#pragma once

#include <nvtx3/nvToolsExt.h>

#include <boost/noncopyable.hpp>
#include <cstring>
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
  Stream* owners = nullptr;            ///< as StubCall's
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

  void launch(const Launch& launch) const {
    rarely(wrapper_ != nullptr) ? queue_wrapped(launch) : queue(launch);
  }
  /// Calls the stub, and launches nothing. Null unless it is one that only forwards its arguments.
  std::unique_ptr<StubArguments> run_stub_once(std::byte* frame) const;

 private:
  class Start;

  void prepare_stub(const kp_function& function);
  void prepare_symbol(const ImageSymbol& symbol);
  void queue(const Launch& launch) const;
  void queue_wrapped(const Launch& launch) const;

  Kernel& kernel_;
  const Signature& signature_;
  Device& device_;
  const char* name_;
  LaunchWrapper wrapper_;
  const Launcher* next_;
  ReadyKernel ready_;
  std::unique_ptr<Shortcut> shortcut_;
  void (*stub_)() = nullptr;
  void* variable_ = nullptr;  ///< the address of an image's variable
  std::optional<StubInterface> interface_;
  std::vector<size_t> offsets_;  ///< in a frame, of what the stub or an image's kernel takes
};

class Launcher::Start final : public StubCall {
 public:
  Start(const Launcher& launcher, std::byte* frame, StubArguments* from_stub = nullptr,
        Stream* owners = nullptr)
      : StubCall(launcher.shortcut_.get(), owners), launcher_(launcher) {
    if (from_stub && launcher.signature_.forwards) {
      forwarded_ = from_stub->addresses.data();
      return;
    }
    values_.resize(1 + launcher.offsets_.size(), boost::container::default_init);
    void** next = values_.data();
    *next++ = static_cast<void*>(&launch_);
    for (const size_t offset : launcher.offsets_) *next++ = frame + offset;
    if (!launcher.interface_ && !launcher.signature_.result.type) forwarded_ = values_.data() + 1;
  }

 private:
  void start(const kp_launch& launch) const override;

  const Launcher& launcher_;
  mutable const kp_launch* launch_ = nullptr;
  mutable PerArgument<void*> values_;
};

inline void Launcher::queue(const Launch& launch) const {
  const auto& [grid, block, shared, cooperative, cluster] = launch.geometry;
  kp_launch description;  // with each field set, as clearing it first is slow
  description.struct_size = sizeof description;
  description.host = nullptr;
  description.name = name_;
  std::memcpy(description.grid, grid.data(), sizeof grid);
  std::memcpy(description.block, block.data(), sizeof block);
  std::memcpy(description.cluster, cluster.data(), sizeof cluster);
  description.shared = shared;
  description.flags = (cooperative ? uint32_t{KP_LAUNCH_GRID_SYNC} : 0) |
                      (launch.has_bare_addresses ? uint32_t{KP_LAUNCH_BARE_ADDRESSES} : 0);
  description.stream = nullptr;
  description.function = ready_.function;
  description.result = launch.result;
  nvtxRangePushA(name_);
  const std::unique_ptr<const char, void (*)(const char*)> range(
      name_, [](const char*) { nvtxRangePop(); });
  launch.queue.run(description, Start(*this, launch.frame, launch.from_stub, launch.owners));
}

}  // namespace kp
