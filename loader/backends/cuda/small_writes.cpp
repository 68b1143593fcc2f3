#include "backends/cuda/small_writes.hpp"

#include <cstring>

#include "backends/cuda/cuda_event.hpp"

namespace kp {

bool SmallWrites::queue(std::byte* to, std::span<const std::byte> data, CUstream stream) {
  constexpr const char* doing = "uploading an array";
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || data.size() > slot_size) return false;
  const RelaxedScope scope(context_);
  if (!slots_)
    check_cuda(Driver::get().allocate_pinned(reinterpret_cast<void**>(&slots_),
                                             copied_.size() * slot_size, 0),
               doing);
  CUevent& copied = copied_[next_];
  if (!copied) check_cuda(Driver::get().event_create(&copied, CU_EVENT_DISABLE_TIMING), doing);
  if (!is_done(Driver::get().event_query(copied))) return false;
  void* slot = std::memcpy(slots_ + next_ * slot_size, data.data(), data.size());
  check_cuda(Driver::get().queue_upload(device_address(to), slot, data.size(), stream), doing);
  check_cuda(Driver::get().event_record(copied, stream), doing);
  next_ = (next_ + 1) % copied_.size();
  return true;
}

}  // namespace kp
