#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace kp {

/// Most of the time of a first pass over new memory goes to page faults. Small blocks stay as they
/// are.
inline void prefer_huge_pages(std::byte* begin, size_t size) {
  constexpr size_t huge = size_t{2} << 20U;
  const size_t skipped = -reinterpret_cast<uintptr_t>(begin) % huge;
  if (size >= 16 * huge) madvise(begin + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
}

}  // namespace kp
