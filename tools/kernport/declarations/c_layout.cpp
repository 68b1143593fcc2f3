#include "declarations/c_layout.hpp"

#include <algorithm>

namespace kp {
namespace {

/// The least alignment, from `least` on, that brings `end` to `place` in a struct of `size` bytes.
/// 0 if there is none.
uint64_t alignment_between(uint64_t end, uint64_t place, uint64_t least, uint64_t size) {
  for (uint64_t each = least; each <= size && size % each == 0; each *= 2) {
    if ((end + each - 1) / each * each == place) return each;
  }
  return 0;
}

}  // namespace

CLayout::CLayout(std::vector<CField> given, uint64_t size, uint64_t least_alignment)
    : fields(std::move(given)) {
  packed = std::ranges::any_of(
      fields, [&](const CField& field) { return (field.offset | size) % field.alignment != 0; });
  uint64_t end = 0;
  for (CField& field : fields) {
    const uint64_t own = packed ? 1 : field.alignment;
    const uint64_t needed = alignment_between(end, field.offset, own, size);
    if (needed == 0) field.padding = field.offset - end;
    if (needed > own) field.aligned = needed;
    alignment = std::max({alignment, own, needed});
    end = field.offset + field.size;
  }
  const uint64_t least =
      size % least_alignment == 0 ? std::max(alignment, least_alignment) : alignment;
  const uint64_t needed = alignment_between(end, size, least, size);
  if (needed == 0) padding = size - end;
  if (std::max(least, needed) > alignment) alignment = aligned = std::max(least, needed);
}

}  // namespace kp
