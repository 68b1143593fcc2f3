#pragma once

#include <array>
#include <chrono>

#include "backends/cpu/fibers/fiber.hpp"
#include "backends/cpu/fibers/grid.hpp"
#include "device/device.hpp"

namespace kp {

/// Runs blocks, one after another, on one system thread.
///
/// A block starts as a plain loop over its threads. Only when one of them pauses does each get a
/// fiber, so a kernel with no barrier pays for no switch.
class BlockRunner : private kp_cpu_block {
 public:
  static BlockRunner& of_this_thread();
  /// Fills in the functions that pause a thread.
  static void provide(kp_host& host);

  BlockRunner();

  /// Runs blocks until the grid has none left, or has faulted.
  void run(Grid& grid);

 private:
  static constexpr uint32_t warp_size = 32;
  static constexpr uint32_t max_threads = Limits::device_threads;

  /// A thread that waits for others of its warp.
  struct Waiter {
    Fiber* fiber;
    kp_cpu_combine combine;
    uint32_t mask;
    uint64_t site;
  };
  /// Masks of lanes.
  struct Warp {
    uint32_t alive;
    uint32_t meeting;
    uint32_t converging;
  };

  // block_runner.cpp: which thread runs next.
  [[noreturn]] void fiber_main();
  bool start_block();
  void pause(uint32_t id) {
    if (single == 0) [[unlikely]]
      give_each_thread_a_fiber(id);
  }
  void give_each_thread_a_fiber(uint32_t id);
  void end_thread(uint32_t id);
  void make_ready(Fiber* fiber) { ready_[ready_end_++ % max_threads] = fiber; }
  [[nodiscard]] Turn run_others() {
    const uint32_t first = ready_begin_;
    if (first == ready_end_) [[unlikely]]
      return pass_to_found_work();
    ready_begin_ = first + 1;
    ready_[(first + 4) % max_threads]->prefetch();
    return fibers_.pass_to(ready_[first % max_threads]);
  }
  [[gnu::noinline]] Turn pass_to_found_work() { return fibers_.pass_to(find_work()); }
  Fiber* find_work();
  Fiber* new_thread();
  [[noreturn]] void trap(uint32_t id, const std::string& what);
  [[noreturn]] void report_deadlock();
  [[noreturn]] void go_home();

  // block_sync.cpp: what threads wait for. Once inlined, GCC makes no tail call of them.
  template <auto Member, class... Arguments>
  static void provide(kp_cpu_turn (*&entry)(kp_cpu_block*, Arguments...));
  [[gnu::noinline]] Turn sync_block(uint32_t id, uint32_t vote);
  [[gnu::noinline]] Turn sync_grid(uint32_t id);
  void open_barrier();
  [[gnu::noinline]] Turn sync_warp(uint32_t id, uint32_t mask, kp_cpu_combine combine,
                                   void* record);
  void try_meeting(uint32_t id);
  [[gnu::noinline]] Turn converge(uint32_t id, uint64_t site, uint32_t* lanes);
  bool release_converging();
  [[gnu::noinline]] Turn yield(uint32_t id, uint32_t waiting);

  Fibers fibers_;
  uint32_t ready_begin_ = 0;
  uint32_t ready_end_ = 0;
  uint32_t live_ = 0;  ///< threads that have not returned, started or not
  uint32_t at_barrier_ = 0;
  uint32_t votes_ = 0;
  uint32_t size_ = 0;
  uint32_t unstarted_ = 0;  ///< the next thread to start
  uint32_t first_paused_ = 0;
  uint32_t barrier_thread_ = 0;  ///< one of those at the barrier
  bool barrier_is_grids_ = false;
  uint32_t yields_ = 0;
  uint32_t spins_ = 0;
  std::chrono::steady_clock::time_point spinning_since_;
  Grid* grid_ = nullptr;
  Grid::Range blocks_;

  std::array<Fiber*, max_threads> ready_;  ///< a ring; every entry is valid, to be prefetched
  std::array<Fiber*, max_threads> barrier_;
  std::array<Warp, max_threads / warp_size> warps_;
  std::array<Waiter, max_threads> waiters_;
  std::array<void*, max_threads> records_;
  alignas(1024) std::array<std::byte, Limits().shared> shared_memory_;
};

}  // namespace kp
