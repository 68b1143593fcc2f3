#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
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
    previous_ = std::exchange(current_, next);
    arrive(std::move(next->context).resume());
  }

  /// From home: forgets every fiber, wherever it stands, and keeps the stacks.
  void abandon_all();

 private:
  void arrive(boost::context::fiber&& from) {
    new (&previous_->context) boost::context::fiber(std::move(from));
  }
  Fiber* create() noexcept;

  Fiber* current_ = &home_;
  Fiber* previous_ = nullptr;
  std::vector<Fiber*> idle_;
  Fiber home_;
  std::deque<Fiber> all_;
  std::vector<std::byte*> mappings_;
  void (*main_)(void*);
  void* owner_;
};

}  // namespace kp
