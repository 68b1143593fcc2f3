#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "backends/cpu/engine/checking.hpp"
#include "backends/cpu/runtime/object.hpp"

namespace kp::runtime {

/// Arithmetic on the user's sizes. A result that overflows is SIZE_MAX, which nothing holds.
inline size_t sum(size_t a, size_t b) { return __builtin_add_overflow(a, b, &a) ? SIZE_MAX : a; }
inline size_t product(size_t a, size_t b) {
  return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

/// Zeros, aligned as a GPU's memory is. Refuses if there is too little memory.
std::shared_ptr<std::byte> allocate_bytes(size_t size);

/// How many bytes a pool has handed out.
struct Usage {
  uint64_t current = 0;
  uint64_t high = 0;
};

/// What has been said of a page of managed memory. A place is 0, cudaCpuDeviceId, or
/// cudaInvalidDeviceId for none.
struct PageAdvice {
  int read_mostly = 0;
  int preferred = cudaInvalidDeviceId;
  int prefetched = cudaInvalidDeviceId;
  int accessed_by_device = 0;
  int accessed_by_host = 0;
};

/// Memory that the runtime has allocated or registered. Kernels may use it from open() to close().
/// A graph's allocation keeps its address in between.
class Allocation final : public Object {
 public:
  enum class Kind : uint8_t { device, managed, pinned, registered };

  Allocation(Kind its_kind, size_t its_size);
  /// Of the user's own memory.
  Allocation(void* its_address, size_t its_size);
  ~Allocation() override;

  /// The one that holds an address, or null.
  static std::shared_ptr<Allocation> at(const void* address);
  static bool any_overlaps(const void* address, size_t size);

  void open();
  void close();
  [[nodiscard]] bool is_open() const { return is_retained(); }
  void on_reset() override { close(); }

  Kind kind;
  size_t size;
  std::shared_ptr<std::byte> storage;  ///< null if it is registered
  std::byte* address;
  unsigned flags = 0;              ///< as cudaHostAlloc or cudaHostRegister got them
  std::shared_ptr<Usage> usage;    ///< of its pool; null if it has none
  std::vector<PageAdvice> advice;  ///< empty until there is some

 private:
  engine::KnownMemory known_;
  std::optional<engine::FreedMemory> freed_;  ///< once checked code has closed it
};

/// Refuses a range that starts in an allocation and leaves it. With `on_device`, it must also be
/// memory that a kernel could use.
void require_range(const void* address, size_t size, bool writes, bool on_device);

/// Whether there is pinned, registered or managed memory.
bool host_shares_memory();

/// Whether the checker follows which bytes are unwritten, in the current thread's work.
bool tracks_unwritten();

/// After a launch, marks as written what may be written where the checker cannot see it: the memory
/// that the host shares, and all of it if the kernel was not followed.
void note_unseen_writes();

/// What cudaPointerGetAttributes says.
cudaMemoryType memory_type_of(const void* address);

}  // namespace kp::runtime
