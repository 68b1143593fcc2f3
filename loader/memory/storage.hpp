#pragma once

#include <mutex>
#include <span>

#include "device/releases.hpp"
#include "memory/use_lock.hpp"
#include "memory/use_log.hpp"
#include "support/overlaps.hpp"

namespace kp {

class Storage;

/// A range of a Storage.
struct Region : std::enable_shared_from_this<Region> {
  Region(std::shared_ptr<Storage> whole, std::byte* first, size_t bytes)
      : storage(std::move(whole)), address(first), size(bytes) {}
  Region(const Region&) = default;
  virtual ~Region() = default;

  [[nodiscard]] AddressRange range() const { return {address, size}; }
  [[nodiscard]] bool overlaps(const Region& other) const { return range().overlaps(other.range()); }

  std::shared_ptr<Storage> storage;
  std::byte* address = nullptr;  ///< null if it is empty
  size_t size = 0;
};

/// What a piece of work does to a region, which it keeps alive.
struct Use {
  Use() = default;
  Use(std::shared_ptr<const Region> used, Access how) : region(std::move(used)), access(how) {}
  /// Keeps nothing alive, for a region that is borrowed.
  Use(const Region& used, Access how) : region(std::shared_ptr<void>(), &used), access(how) {}

  std::shared_ptr<const Region> region;
  Access access;
};

/// Among a storage's references, stands for an address that is of no known region.
inline const Use bare_address{};

/// Whether a library's variables may hold such an address.
using BareAddressFlag = std::shared_ptr<std::atomic<bool>>;

/// One allocation, or one piece of foreign memory, which buffers and their views share.
class Storage {
 public:
  struct Foreign {
    /// Called once the work is done. With none, the memory outlasts all work by itself.
    std::function<void()> release;
    /// The owner's stream, or null.
    std::shared_ptr<Stream> stream;
    /// Whether its uses need no order other than with that stream.
    bool borrowed = false;
    /// Of a library's variable: set once the library has been reloaded.
    std::shared_ptr<const std::atomic<bool>> retired = nullptr;
    BareAddressFlag library_has_bare_addresses = nullptr;
  };

  /// Fails with an OutOfMemoryError, and if it `may_wait`, only once it has freed all that it can.
  Storage(Stream& stream, size_t size, MemoryKind kind, bool may_wait = true);
  /// A texture's texels.
  Storage(Device& device, const kp_cpu_texture& layout, std::shared_ptr<Sampler>& sampler);
  Storage(Device& device, MemoryKind kind, Foreign foreign);
  ~Storage();

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] MemoryKind kind() const { return kind_; }
  /// Of an allocation; null if it is empty.
  [[nodiscard]] std::byte* allocation() const { return allocation_; }
  [[nodiscard]] Stream* owners_stream() const { return foreign_.stream.get(); }
  [[nodiscard]] bool is_tracked() const { return tracked_; }
  [[nodiscard]] bool is_variable() const { return foreign_.retired != nullptr; }
  [[nodiscard]] bool is_retired() const { return is_variable() && *foreign_.retired; }

  /// Of foreign memory: lets the CPU device's kernels use it.
  void admit(const std::byte* address, size_t size, bool writable = true) {
    if (size > 0) admission_ = device_.admit(address, size, writable);
  }

  /// Says that work which Kernport cannot see may use it.
  void expose() { exposed_ = true; }
  [[nodiscard]] bool is_exposed() const { return exposed_; }
  /// The devices where such work may run, its own first.
  [[nodiscard]] std::vector<Device*> reachable_from() const;

  /// Whether the host, another library, or a kernel that is not given it may write it.
  [[nodiscard]] bool may_be_written_unseen() const {
    return !allocation_ || kind_ != MemoryKind::device || exposed_;
  }
  /// Says that work may write a region of it.
  void note_write(const Region& region);
  /// The offsets in a region of it, before the first and from the second of which no work has
  /// written a byte.
  [[nodiscard]] std::pair<size_t, size_t> written_part(const Region& region) const;

  /// An event after the work that Kernport has queued on it; null if that is done.
  std::shared_ptr<Event> end_of_uses();
  /// Has `release` called once the work that is now queued on it is done.
  void after_uses(std::function<void()> release,
                  releases::Code code = releases::Code::own) noexcept;

  /// The buffers and textures whose addresses have been written into it, which it keeps alive.
  [[nodiscard]] std::vector<Use> referenced() const;
  /// Adds to them, and forgets those of a range that has been overwritten.
  void refer(const std::byte* begin, size_t size, std::span<const Use> uses);

  UseLock lock;
  UseLog log;

 private:
  struct References {
    const std::byte* begin;
    size_t size;
    std::vector<Use> uses;
  };

  template <class Attempt>
  void obtain(Attempt attempt, bool may_wait);
  void free_allocation();
  static void note_reached_from_variable(std::vector<Use> uses);
  std::vector<Device*> devices_of_uses();

  Device& device_;
  MemoryKind kind_;
  bool tracked_ = device_.is_asynchronous();
  std::atomic<bool> exposed_{false};
  /// Whether a variable leads to it, so that any kernel of that library may write it.
  std::atomic<bool> is_reached_from_variable_{false};
  std::atomic<size_t> written_begin_{SIZE_MAX};
  std::atomic<size_t> written_end_{0};
  size_t size_ = 0;  ///< as the account has it
  std::byte* allocation_ = nullptr;
  std::shared_ptr<Stream> home_;
  Foreign foreign_;
  std::shared_ptr<void> admission_;  ///< see Device::admit
  mutable SpinLock references_lock_;
  std::vector<References> references_;
};

}  // namespace kp
