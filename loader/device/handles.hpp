#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "device/handle_slots.hpp"

namespace kp {

enum class HandleKind : uint8_t {
  device = 1,
  stream,
  buffer,
  library,
  kernel,
  event,
  texture,
  bound,
  graph,
  tuner,
  search
};

/// The table behind the C ABI's handles. A handle holds its kind, a slot and the slot's
/// generation, so one that is stale or made up is recognised, and a look-up takes no global lock.
/// A type T that has handles names its kind in T::handle_kind.
namespace handles {

uint64_t add(HandleKind kind, std::shared_ptr<void> object);
std::shared_ptr<void> find(HandleKind kind, uint64_t handle);
/// False for every address, whose top bits are zero.
inline bool is_kind(uint64_t handle, HandleKind kind) {
  return handle >> kind_shift == static_cast<uint64_t>(kind);
}
void release(HandleKind kind, uint64_t handle);
/// Has the handles whose objects pass the test let go of them. Such a handle is an error to use,
/// and must still be released.
void revoke_where(HandleKind kind, const std::function<bool(const void*)>& test);
/// The objects of all the live handles of a kind.
std::vector<std::shared_ptr<void>> all(HandleKind kind);
/// Says why `handle` is not a live one of this kind, as a phrase such as "a null handle".
const char* fault(HandleKind kind, uint64_t handle);
[[noreturn]] void refuse(HandleKind kind, uint64_t handle);

template <class T>
uint64_t add(std::shared_ptr<T> object) {
  return add(T::handle_kind, std::move(object));
}

template <class T, class Test>
void revoke_where(Test test) {
  revoke_where(T::handle_kind,
               [&](const void* object) { return test(*static_cast<const T*>(object)); });
}

template <class T>
std::vector<std::shared_ptr<T>> all() {
  std::vector<std::shared_ptr<T>> objects;
  for (const auto& each : all(T::handle_kind)) objects.push_back(std::static_pointer_cast<T>(each));
  return objects;
}

/// The object, or null.
template <class T>
std::shared_ptr<T> find(uint64_t handle) {
  return std::static_pointer_cast<T>(find(T::handle_kind, handle));
}

/// The same, and only inside a Borrowing.
template <class T>
T* borrow(uint64_t handle) {
  const Slot* slot = slot_of(handle);
  if (rarely(!slot) || rarely(!is_kind(handle, T::handle_kind)) || rarely(slot->handle != handle))
    return nullptr;
  void* object = slot->raw;
  // The slot may have been taken again.
  return usually(slot->handle == handle) ? static_cast<T*>(object) : nullptr;
}

/// The object, or an ArgumentError.
template <class T>
std::shared_ptr<T> get(uint64_t handle) {
  auto object = find<T>(handle);
  if (!object) refuse(T::handle_kind, handle);
  return object;
}

}  // namespace handles
}  // namespace kp
