#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <cstring>
#include <deque>
#include <vector>

namespace kp {

/// A stack, and a place to go on from.
struct Fiber {
  Fiber() : context() {}
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  // The context's destructor would unwind a kernel that has faulted. It is dropped instead.
  ~Fiber() {}

  /// Starts to fetch the top of its stack. A large block's stacks do not all fit in the cache.
  void prefetch() const {
    const char* top = nullptr;
    static_assert(sizeof context == sizeof top, "a context is its stack pointer");
    std::memcpy(static_cast<void*>(&top), static_cast<const void*>(&context), sizeof top);
    for (size_t offset = 0; offset < 256; offset += 64) __builtin_prefetch(top + offset);
  }

  union {
    boost::context::fiber context;
  };
};

/// The fibers of one system thread, which switch straight to one another.
class Fibers {
 public:
  /// Each new fiber runs main(owner), which never returns.
  Fibers(void (*main)(void*), void* owner) : main_(main), owner_(owner) {}
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;
  ~Fibers();

  /// The system thread's own stack.
  Fiber* home() { return &home_; }
  Fiber* current() { return current_; }

  /// An idle fiber, or a new one. Null if there is no memory for its stack.
  Fiber* take() {
    if (idle_.empty()) return create();
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }
  /// Lets take() hand out the current fiber.
  void mark_idle() { idle_.push_back(current_); }

  void switch_to(Fiber* next) {
    if (next == current_) return;
    // resume_with arrives by a return, where resume jumps. Calls and returns then stay paired,
    // and the processor predicts the returns that follow.
    std::move(next->context)
        .resume_with([left = std::exchange(current_, next)](boost::context::fiber&& from) {
          new (&left->context) boost::context::fiber(std::move(from));
          return boost::context::fiber();
        });
  }

  /// From home: forgets every fiber, wherever it stands, and keeps the stacks.
  void abandon_all();

 private:
  Fiber* create() noexcept;

  Fiber* current_ = &home_;
  std::vector<Fiber*> idle_;
  Fiber home_;
  std::deque<Fiber> all_;
  std::vector<std::byte*> mappings_;
  void (*main_)(void*);
  void* owner_;
};

}  // namespace kp
