#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/noncopyable.hpp>
#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace kp {

/// The loader's name for a kp_cpu_turn.
using Turn = boost::context::detail::transfer_t;

/// A stack, and a place to go on from.
struct Fiber {
  /// Starts to fetch the top of its stack. A large block's stacks do not all fit in the cache.
  void prefetch() const {
    for (size_t offset = 0; offset < 192; offset += 64)
      __builtin_prefetch(static_cast<const char*>(context) + offset);
  }

  boost::context::detail::fcontext_t context = nullptr;  ///< its stack pointer
  const void* stack = nullptr;
  size_t stack_size = 0;
};

/// The fibers of one system thread, which switch straight to one another.
class Fibers : boost::noncopyable {
 public:
  /// Each new fiber runs `main`, which finishes the switch and never returns.
  explicit Fibers(void (*main)(Turn)) : main_(main) {}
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

  /// Switches to `next`. When this fiber goes on, the caller must finish the switch as kp_cpu_turn
  /// says. Meant for a tail call, which boost::context::fiber's wrapper would not allow.
  [[nodiscard]] Turn pass_to(Fiber* next) {
    Fiber* left = std::exchange(current_, next);
    if (next == left) [[unlikely]]
      return stay();
    tell_sanitizer(*left, *next);
    return boost::context::detail::jump_fcontext(next->context, static_cast<void*>(&left->context));
  }
  static void finish(Turn turn) { *static_cast<void**>(turn.data) = turn.fctx; }

  /// From home: forgets every fiber, wherever it stands, and keeps the stacks.
  void abandon_all();

 private:
  /// ASan must know which stack is in use, and must forget the frames on one that is given up.
#ifdef __SANITIZE_ADDRESS__
  static void tell_sanitizer(Fiber& left, const Fiber& next) {
    void* frames = nullptr;
    __sanitizer_start_switch_fiber(&frames, next.stack, next.stack_size);
    __sanitizer_finish_switch_fiber(frames, &left.stack, &left.stack_size);
  }
  static void forget_frames(const Fiber& fiber) {
    __asan_unpoison_memory_region(fiber.stack, fiber.stack_size);
  }
#else
  static void tell_sanitizer(Fiber& /*left*/, const Fiber& /*next*/) {}
  static void forget_frames(const Fiber& /*fiber*/) {}
#endif

  Fiber* create() noexcept;
  [[gnu::noinline]] Turn stay() { return {nullptr, static_cast<void*>(&current_->context)}; }

  Fiber* current_ = &home_;
  std::vector<Fiber*> idle_;
  Fiber home_;
  std::deque<Fiber> all_;
  std::vector<std::byte*> mappings_;
  void (*main_)(Turn);
};

}  // namespace kp
