#include "device/handles.hpp"

#include <array>
#include <atomic>
#include <mutex>

#include "device/borrowing.hpp"
#include "support/error.hpp"
#include "support/lasting.hpp"

namespace kp::handles {
namespace {

struct FreeSlots {
  std::vector<uint32_t> released;
  uint32_t never_used = 0;
};

uint32_t take_slot() {
  const Exclusive<FreeSlots> slots;
  if (!slots->released.empty()) {
    const uint32_t index = slots->released.back();
    slots->released.pop_back();
    return index;
  }
  if (slots->never_used == max_slots) fail(KP_OUT_OF_MEMORY_ERROR, "too many live handles");
  if (slots->never_used % page_slots == 0) pages[slots->never_used / page_slots] = new Page;
  return slots->never_used++;
}

struct Words {
  const char* noun;
  const char* live;
  const char* stale;
};
constexpr std::array<Words, 11> words{{
    {"a device", "a device handle", "an unknown device"},
    {"a stream", "a stream handle", "a stream that has been released"},
    {"a buffer", "a buffer handle", "a buffer that has been freed"},
    {"a library", "a library handle", "a library that has been released"},
    {"a kernel", "a kernel handle", "a kernel that has been released"},
    {"an event", "an event handle", "an event that has been released"},
    {"a texture", "a texture handle", "a texture that has been freed"},
    {"a bound launch", "a bound launch's handle", "a bound launch that has been released"},
    {"a graph", "a graph handle", "a graph that has been released"},
    {"a tuner", "a tuner handle", "a tuner that has been released"},
    {"a search", "a search handle", "a search that has been released"},
}};

}  // namespace

uint64_t add(HandleKind kind, std::shared_ptr<void> object) {
  const uint32_t index = take_slot();
  Slot& slot = *slot_of(index);
  const std::scoped_lock guard(slot.lock);
  const uint64_t handle =
      static_cast<uint64_t>(kind) << kind_shift | uint64_t{slot.generation} << slot_bits | index;
  slot.raw.store(object.get(), std::memory_order_release);
  slot.object = std::move(object);
  slot.handle.store(handle, std::memory_order_release);
  return handle;
}

std::shared_ptr<void> find(HandleKind kind, uint64_t handle) {
  Slot* slot = slot_of(handle);
  if (!slot || !is_kind(handle, kind)) return nullptr;
  const std::scoped_lock guard(slot->lock);
  if (slot->handle != handle) return nullptr;
  return slot->object;
}

void release(HandleKind kind, uint64_t handle) {
  Slot* slot = slot_of(handle);
  if (!slot || !is_kind(handle, kind)) refuse(kind, handle);
  std::shared_ptr<void> object;  // destroyed last, outside both locks
  bool used_up = false;
  {
    const std::scoped_lock guard(slot->lock);
    if (slot->handle != handle) refuse(kind, handle);
    object.swap(slot->object);
    slot->handle = 0;
    used_up = ++slot->generation == 1U << generation_bits;
  }
  Borrowing::retire(object);
  if (used_up) return;  // so that no handle is ever valid twice
  Exclusive<FreeSlots>()->released.push_back(static_cast<uint32_t>(handle % max_slots));
}

void revoke_where(HandleKind kind, const std::function<bool(const void*)>& test) {
  for (size_t page = 0; page < pages.size() && pages[page]; ++page) {
    for (Slot& slot : *pages[page].load()) {
      if (!is_kind(slot.handle, kind)) continue;
      std::shared_ptr<void> object;
      {
        const ForkGuard whole;
        const std::scoped_lock guard(slot.lock);
        if (!is_kind(slot.handle, kind) || !slot.object || !test(slot.object.get())) continue;
        object.swap(slot.object);
        slot.raw = nullptr;
      }
      Borrowing::retire(object);
    }
  }
}

std::vector<std::shared_ptr<void>> all(HandleKind kind) {
  std::vector<std::shared_ptr<void>> objects;
  for (size_t page = 0; page < pages.size() && pages[page]; ++page) {
    for (const Slot& slot : *pages[page].load()) {
      if (auto object = find(kind, slot.handle)) objects.push_back(std::move(object));
    }
  }
  return objects;
}

const char* fault(HandleKind kind, uint64_t handle) {
  if (handle == 0) return "a null handle";
  const uint64_t actual = (handle >> kind_shift) - 1;
  if (actual >= words.size() || !slot_of(handle)) return "a number that is not a handle";
  if (!is_kind(handle, kind)) return words[actual].live;
  const bool revoked = slot_of(handle)->handle == handle;
  return revoked ? "a variable from before its library was reloaded" : words[actual].stale;
}

void refuse(HandleKind kind, uint64_t handle) {
  fail(KP_ARGUMENT_ERROR, "needs {}, got {}", words[static_cast<size_t>(kind) - 1].noun,
       fault(kind, handle));
}

}  // namespace kp::handles
