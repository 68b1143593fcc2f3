#pragma once

#include <kernport/kernport_module.h>

#include <boost/noncopyable.hpp>
#include <cstddef>
#include <cstdint>

namespace kp {

class Device;
class Stream;

/// A copy of a box of bytes.
struct Transfer {
  struct Side {
    std::byte* address = nullptr;
    const Device* device = nullptr;  ///< null for the host's memory
    size_t pitch = 0;                ///< bytes from a row to the next
    size_t rows = 1;                 ///< rows from a slice to the next
    bool is_array = false;           ///< `address` is a CUarray
  };

  [[nodiscard]] size_t size() const { return width * rows * slices; }
  [[nodiscard]] bool is_flat() const {
    return rows == 1 && slices == 1 && !to.is_array && !from.is_array;
  }

  Side to;
  Side from;
  size_t width = 0;  ///< in bytes
  size_t rows = 1;
  size_t slices = 1;
  bool by_peer_copy = false;  ///< between two GPUs, by the calls that name both
};

/// What a device keeps for one kernel, to start it sooner. It must end before the kernel's code.
class Shortcut : boost::noncopyable {
 public:
  virtual ~Shortcut() = default;
};

/// A call of a stub, which a queue makes once it has filled in the launch's host and stream.
class StubCall {
 public:
  /// Returns what the stub does.
  int32_t operator()(const kp_launch& launch) const {
    if (forwarded_) return launch.host->launch_cuda(&launch, forwarded_);
    start(launch);
    return static_cast<int32_t>(status_);
  }
  /// The kernel's arguments, if there is no stub to call for them; else null.
  [[nodiscard]] void** forwarded() const { return forwarded_; }
  /// It may be null.
  [[nodiscard]] Shortcut* shortcut() const { return shortcut_; }
  /// Null, or the stream of borrowed tensors, which the launch is in order with both ways. It is
  /// on the same GPU, and neither stream is being captured.
  [[nodiscard]] Stream* owners() const { return owners_; }

 protected:
  StubCall(Shortcut* shortcut, Stream* owners) : shortcut_(shortcut), owners_(owners) {}
  ~StubCall() = default;
  /// Sets `status_`. It returns nothing, so that it can end in a jump.
  virtual void start(const kp_launch& launch) const = 0;

  void** forwarded_ = nullptr;
  mutable int64_t status_ = 0;

 private:
  Shortcut* shortcut_;
  Stream* owners_;
};

/// What work is handed to: a stream, or a graph that is being built.
class Queue : boost::noncopyable {
 public:
  explicit Queue(Device& device) : device_(device) {}
  virtual ~Queue() = default;

  [[nodiscard]] Device& device() const { return device_; }

  /// Fills in `launch.host` and `launch.stream`, makes the call, and throws its failure.
  virtual void run(kp_launch& launch, const StubCall& call) = 0;
  virtual void copy(const Transfer& transfer) = 0;
  /// Sets `count` aligned words of 1, 2 or 4 bytes.
  virtual void set(std::byte* address, uint32_t word, size_t word_size, size_t count) = 0;

 private:
  Device& device_;
};

}  // namespace kp
