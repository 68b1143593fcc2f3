#pragma once

#include <pthread.h>

namespace kp {

/// An object for each thread, deleted when the thread ends. Unlike a thread_local one it survives
/// exit(), whose static destructors may still call the loader.
template <class T>
class ThreadOwned {
 public:
  ThreadOwned() noexcept {
    pthread_key_create(&key_, [](void* object) { delete static_cast<T*>(object); });
  }

  /// Null until it is set.
  [[nodiscard]] T* get() const noexcept { return static_cast<T*>(pthread_getspecific(key_)); }

  /// Makes it on first use.
  T& operator*() const {
    if (!get()) reset(new T);
    return *get();
  }

  void reset(T* object) const noexcept {
    const T* old = get();
    pthread_setspecific(key_, object);
    delete old;
  }

 private:
  pthread_key_t key_{};
};

}  // namespace kp
