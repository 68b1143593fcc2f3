#pragma once

#include <array>
#include <boost/noncopyable.hpp>
#include <memory>
#include <utility>
#include <vector>

#include "device/handles.hpp"
#include "device/thread_state.hpp"

namespace kp {

class Borrowing;

/// A thread's record. It is never freed, and passes to a later thread.
struct alignas(64) Borrower {
  enum State : uint8_t { idle, busy, keeping };  ///< the last: busy, and has something in `retired`

  std::atomic<State> state{idle};
  std::atomic<bool> taken{true};
  std::atomic<uint64_t> owed{0};  ///< references that it has yet to let go
  SpinLock lock;
  std::vector<std::shared_ptr<const void>> retired;
  Borrowing* active = nullptr;  ///< only its own thread reads this
  Borrower* next = nullptr;
};

/// Lets a launch use objects without counting references, each of which would cost two atomic
/// operations. While a thread borrows, whatever is retired stays alive until it has finished.
class Borrowing : boost::noncopyable {
 public:
  Borrowing() : state_(usually(own_thread().borrower) ? own_thread().borrower : take_borrower()) {
    if (state_->active) [[unlikely]]
      end_early();
    state_->active = this;
    state_->state = Borrower::busy;
  }
  ~Borrowing() {
    if (is_active()) end();
  }

  /// The object of a handle, or null. It stays alive while this exists.
  template <class T>
  [[gnu::always_inline]] T* find(uint64_t handle) {
    return is_active() ? note<T, true>(handles::borrow<T>(handle))
                       : static_cast<T*>(keep(T::handle_kind, handle));
  }
  /// The same, or an ArgumentError.
  template <class T>
  [[gnu::always_inline]] T& get(uint64_t handle) {
    T* object = find<T>(handle);
    if (!object) handles::refuse(T::handle_kind, handle);
    return *object;
  }
  /// Keeps an object that is alive now, and has shared_from_this().
  template <class T, bool known_active = false>
  [[gnu::always_inline]] T* note(T* object) {
    const auto share = [](void* own) -> std::shared_ptr<const void> {
      return static_cast<T*>(own)->shared_from_this();
    };
    if (usually(object) && (known_active || is_active()) && usually(count_ < borrowed_.size())) {
      borrowed_[count_++] = {object, share};
    } else if (object) {
      keep(Borrowed{object, share});
    }
    return object;
  }
  [[nodiscard]] bool is_active() const { return usually(state_ != nullptr); }

  /// Has the thread's Borrowing, if it has one, count references from now on.
  static void end_early();
  /// Comes after an object has been made unfindable. Each thread that is borrowing at that moment
  /// takes a reference until it has finished.
  static void retire(const std::shared_ptr<const void>& object);
  /// Waits until those threads have let go.
  static void settle();

 private:
  struct Borrowed {
    void* object;
    std::shared_ptr<const void> (*share)(void* object);
  };

  void keep(std::shared_ptr<const void> object);
  [[gnu::noinline]] void keep(Borrowed object);
  [[gnu::noinline]] void* keep(HandleKind kind, uint64_t handle);
  static Borrower* take_borrower();
  static void let_go(Borrower& borrower);
  void end() {
    Borrower& own = *std::exchange(state_, nullptr);
    own.active = nullptr;
    if (rarely(own.state.exchange(Borrower::idle) == Borrower::keeping)) let_go(own);
  }

  Borrower* state_;  ///< null once it has ended
  size_t count_ = 0;
  std::array<Borrowed, 64> borrowed_;  ///< further ones are counted at once
  RarelyOwned<std::vector<std::shared_ptr<const void>>> kept_;
};

/// A pointer that counts no reference.
template <class T>
std::shared_ptr<T> uncounted(T* object) {
  return {std::shared_ptr<void>(), object};
}

}  // namespace kp
