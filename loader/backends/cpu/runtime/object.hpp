#pragma once

#include <boost/noncopyable.hpp>
#include <cstdint>
#include <memory>
#include <utility>

#include "backends/cpu/runtime/stand_in.hpp"

namespace kp::runtime {

/// A stream, event, graph or other thing that the user holds a handle to. It must be in a
/// shared_ptr, and be made and destroyed under the lock.
class Object : public std::enable_shared_from_this<Object>, boost::noncopyable {
 public:
  /// With a number that no other object ever has, so that a stale handle is refused.
  Object();
  /// With a handle that comes from elsewhere, such as the address of a kernel's host function.
  explicit Object(const void* handle);
  virtual ~Object();

  template <class Handle>
  [[nodiscard]] Handle handle() const {
    return reinterpret_cast<Handle>(handle_);
  }

  /// Makes the user an owner.
  void retain() { self_ = shared_from_this(); }
  [[nodiscard]] bool is_retained() const { return self_ != nullptr; }
  /// Undoes retain(). The caller must hold a reference of its own.
  void release() { self_.reset(); }
  /// Releases it, and makes its handle invalid even if it has other owners.
  void destroy();

  /// Its part in cudaDeviceReset.
  virtual void on_reset() { destroy(); }
  static void reset_all();

  /// Null if the handle is not valid.
  static std::shared_ptr<Object> with_handle(const void* handle);

 private:
  void unlist();

  void* handle_;
  std::shared_ptr<Object> self_;
};

/// A handle or an address that CUDA keeps as an integer.
inline void* as_pointer(uint64_t number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

/// Makes an object that lasts until the user destroys it.
template <class T, class... Arguments>
std::shared_ptr<T> create(Arguments&&... arguments) {
  auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
  object->retain();
  return object;
}

template <class T>
std::shared_ptr<T> find_or_null(const void* handle) {
  return std::dynamic_pointer_cast<T>(Object::with_handle(handle));
}

template <class T>
std::shared_ptr<T> find(const void* handle, cudaError_t otherwise = T::invalid) {
  std::shared_ptr<T> object = find_or_null<T>(handle);
  require(object != nullptr, otherwise);
  return object;
}

}  // namespace kp::runtime
