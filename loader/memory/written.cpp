#include "memory/written.hpp"

#include "device/backends.hpp"

namespace kp {
namespace {

bool is_followed(const Region& region) {
  return follows_written_bytes.load(std::memory_order_relaxed) &&
         region.storage->device().kind() == DeviceKind::cpu;
}

}  // namespace

void note_work(std::span<const Use> uses) {
  for (const auto& [region, access] : uses) {
    if (access.writes) region->storage->note_write(*region);
    if (is_followed(*region) && region->storage->may_be_written_unseen())
      backends.mark_written(region->address, region->size);
  }
}

void note_unseen_writes(std::span<const Use> uses) {
  for (const auto& [region, access] : uses) {
    if (access.writes && is_followed(*region)) backends.mark_written(region->address, region->size);
  }
}

void carry_written_state(const std::byte* copy, const Region& original) {
  const auto [begin, end] = original.storage->written_part(original);
  backends.mark_unwritten(copy, begin);
  backends.mark_unwritten(copy + end, original.size - end);
  if (is_followed(original) && !original.storage->may_be_written_unseen()) {
    backends.copy_written_state(copy + begin, original.address + begin, end - begin);
  } else {
    backends.mark_written(copy + begin, end - begin);
  }
}

}  // namespace kp
