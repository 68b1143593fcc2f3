#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "checking/request.hpp"

namespace kp::engine {

using checking::Extent;

/// Lets kernels use a range of memory for as long as it exists. Ranges may overlap, and any thread
/// may make or destroy one. The memory must not be unmapped while a kernel runs.
class KnownMemory {
 public:
  KnownMemory() = default;
  KnownMemory(const void* address, size_t size, bool writable = true);
  KnownMemory(KnownMemory&& other) noexcept;
  KnownMemory& operator=(KnownMemory other) noexcept;
  ~KnownMemory();

 private:
  Extent extent_;
};

/// A known range that holds these bytes, and allows the access.
std::optional<Extent> find_known(uint64_t address, uint64_t size, bool writes);
/// The largest known range that an address is in; or else one that it is just after.
std::optional<Extent> widest_known(uint64_t address);
/// From the lowest address that has ever been known to the highest.
Extent known_span();
/// The FreedMemory that an address is in, or just after.
std::optional<Extent> find_freed(uint64_t address);
/// The known range that is closest to an address, for a message.
std::optional<Extent> nearest_known(uint64_t address);
/// All that the process can read.
std::vector<Extent> process_mappings();

}  // namespace kp::engine
