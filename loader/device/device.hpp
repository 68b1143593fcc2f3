#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/code.hpp"
#include "device/memory_account.hpp"
#include "device/stream.hpp"
#include "model/devices.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// A piece of a graph, and the earlier ones that it must follow.
struct Node {
  std::function<void(Queue&)> run;
  std::vector<size_t> after;
};

/// Queues a set of nodes.
using Replay = std::function<void(Stream&)>;

/// A device's side of a texture. Destroying it frees the texels, unless they are a buffer's.
struct Sampler {
  virtual ~Sampler() = default;

  uint64_t texture = 0;
  uint64_t surface = 0;  ///< 0 if it cannot be one
  std::byte* texels = nullptr;
  bool is_array = false;
};

inline size_t size_in_bytes(const kp_cpu_texture& layout) {
  return size_t{layout.channel_size} * layout.channels * layout.size[0] * layout.size[1] *
         layout.size[2];
}

/// A GPU, or the CPU. Devices last until the process ends.
class Device {
 public:
  static constexpr HandleKind handle_kind = HandleKind::device;

  struct Identity {
    DeviceKind kind;
    int index;
    std::string name;
    std::string architecture;
    bool is_asynchronous = true;
  };
  using Properties = DeviceProperties;

  struct MemoryFigures {
    uint64_t total;
    uint64_t free;
    uint64_t reserved;
  };

  virtual ~Device() = default;

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] DeviceKind kind() const { return identity_.kind; }
  /// Such as "cuda:0".
  [[nodiscard]] std::string id() const;
  [[nodiscard]] uint64_t handle() const { return handle_; }
  [[nodiscard]] virtual Properties properties() const = 0;
  /// Whether another library has reset it. A new Device then stands for the hardware.
  virtual bool is_lost() { return false; }

  /// Whether work goes on after the call that queued it. Only then must its order be tracked.
  [[nodiscard]] bool is_asynchronous() const { return identity_.is_asynchronous; }
  /// Of a device that is not asynchronous: runs the job whole, with no other thread's work in it.
  /// In a call with a limit, the job may outlive the call.
  virtual void execute(std::function<void()>&& job) { job(); }

  [[nodiscard]] Stream& default_stream() const { return *stream_; }
  [[nodiscard]] uint64_t default_stream_handle() const { return stream_handle_; }
  /// A stream that holds up no other, not even the default one. The idle one never has to wait.
  virtual std::shared_ptr<Stream> create_stream_apart() { return stream_; }
  virtual Stream& idle_stream() { return *stream_; }
  virtual std::shared_ptr<Stream> create_stream(int priority) = 0;
  virtual std::shared_ptr<Stream> wrap_stream(void* native) = 0;

  /// An event after the work of the default stream and of all that are in order with it. Null
  /// while a capture bars that stream.
  virtual std::shared_ptr<Event> mark_own() = 0;
  /// As Stream::await, for that work.
  virtual void await() = 0;
  /// Waits for all its work, that of other libraries included, and harms no capture. On a GPU,
  /// other threads' CUDA calls wait too for as long as work that await() does not cover is left.
  void synchronize();
  /// The wait that a user asks for. It holds up no other thread, and all of it can be cut short,
  /// but CUDA allows it during no capture.
  virtual void synchronize_on_request();
  /// Takes all its work as done, after a fault, a fork or a reset.
  void write_off_work() { passed_ = tick(); }
  /// Fails in a child that cannot use it. Its memory's locks may have been held at the fork.
  virtual void refuse_after_fork() const {}
  /// A clock that ticks when a wait begins.
  [[nodiscard]] uint64_t now() const { return clock_.load(); }
  uint64_t tick() { return ++clock_; }
  [[nodiscard]] bool has_passed(uint64_t time) const { return time < passed_.load(); }

  /// Loads the kernel's code, and finds its limits.
  virtual ReadyKernel prepare(const kp_function& function, const Provenance& provenance) = 0;
  /// For a kernel that is started by one call of launch_cuda, with parameters of `bytes` in all.
  /// It may be null. Like the loading of code, this may wait for the device.
  virtual std::unique_ptr<Shortcut> prepare_shortcut(const ReadyKernel& /*kernel*/,
                                                     size_t /*parameters*/, size_t /*bytes*/) {
    return nullptr;
  }
  /// `name` is for messages.
  virtual std::unique_ptr<Module> load_module(const std::string& image, const std::string& name,
                                              const Provenance& provenance) = 0;
  /// How many blocks of a kernel one multiprocessor runs at once.
  virtual uint64_t occupancy(void* function, uint32_t threads, uint32_t shared) = 0;
  /// How many the whole device does, which bounds a cooperative launch.
  virtual uint64_t max_resident_blocks(void* function, uint32_t threads, uint32_t shared) = 0;
  virtual Replay compile(std::vector<Node> nodes) = 0;

  [[nodiscard]] MemoryAccount& account() { return account_; }
  /// Null if there is no room. Only the device's own kind of memory is in the order of `stream`.
  virtual std::byte* allocate(size_t size, MemoryKind kind, Stream& stream) = 0;
  virtual void deallocate(std::byte* memory, size_t size, MemoryKind kind,
                          Stream& stream) noexcept = 0;
  virtual MemoryFigures memory() = 0;
  /// Has the pool give back what it holds beyond `bytes`: now, or from now on.
  virtual void trim() = 0;
  /// Waits for all work, so that all released memory is in the pool, and trims that.
  void reclaim();
  virtual void keep_at_most(uint64_t /*bytes*/) {}
  /// Lets the device's kernels use foreign memory while the result is held. A GPU needs none.
  virtual std::shared_ptr<void> admit(const std::byte* /*address*/, size_t /*size*/,
                                      bool /*writable*/) {
    return nullptr;
  }
  /// The stream that foreign memory is in order with, if its owner names none; or null.
  virtual std::shared_ptr<Stream> default_owners_stream() { return nullptr; }
  /// What kind foreign memory is. Fails with an ArgumentError if this device cannot use it.
  virtual MemoryKind classify(const std::byte* address, size_t size) = 0;
  /// `layout.texels` is a buffer's memory to read in place, or null. Null if there is no room.
  virtual std::unique_ptr<Sampler> create_sampler(const kp_cpu_texture& layout) = 0;

  virtual bool can_access(const Device& peer) = 0;
  void enable_peer(Device& peer);
  [[nodiscard]] bool has_peer(const Device& peer) const;
  /// Those that have enabled it as their peer.
  [[nodiscard]] std::vector<Device*> accessors() const;
  /// Whether Kernport has done anything there.
  [[nodiscard]] virtual bool is_in_use() const { return true; }

 protected:
  explicit Device(Identity identity);
  void set_default_stream(std::shared_ptr<Stream> stream);
  virtual void block() = 0;
  /// Runs a wait for all its work.
  template <class Wait>
  void pass(Wait wait) {
    const uint64_t time = tick();
    wait();
    passed_ = time;
  }
  virtual void open_access(Device& /*peer*/) {}

 private:
  Identity identity_;
  uint64_t handle_;
  std::shared_ptr<Stream> stream_;
  uint64_t stream_handle_ = 0;
  MemoryAccount account_;
  std::atomic<uint64_t> clock_{0};
  std::atomic<uint64_t> passed_{0};
  mutable SpinLock accessors_lock_;
  std::vector<Device*> accessors_;
};

}  // namespace kp
