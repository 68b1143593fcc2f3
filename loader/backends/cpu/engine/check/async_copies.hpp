#pragma once

#include "backends/cpu/engine/check/races.hpp"

namespace kp::engine {

/// Copies to shared memory that their threads have not waited for. Any use of those bytes is a
/// race.
class AsyncCopies {
 public:
  AsyncCopies(Reporter& reporter, Races& races)
      : tile_(reporter.tile), reporter_(reporter), races_(races) {}

  void restart();
  void check(const Accesses& accesses) {
    if (in_flight_ > 0 && accesses.origin->space == ptx::Space::shared) check_each(accesses);
  }
  /// Takes one thread's write.
  void begin(const Accesses& write);
  void commit(uint32_t lane) {
    if (!threads_.empty()) ++threads_[lane].group;
  }
  /// Completes all but so many of the thread's latest groups.
  void await(uint32_t lane, uint32_t groups);
  /// Has the thread's copies complete when an mbarrier, at that generic address, is waited for.
  void bind(uint32_t lane, uint64_t barrier);
  void complete_bound(uint32_t block, uint64_t barrier);

 private:
  struct Copy {
    Accesses write;
    uint32_t group;
    uint64_t barrier = 0;
  };
  struct Thread {
    uint32_t group = 0;
    std::deque<Copy> copies;
  };
  /// Whose copy a word is waiting for.
  struct Word {
    uint32_t context = 0;
    uint16_t lane = 0;
    uint16_t copies = 0;
  };

  void check_each(const Accesses& all);
  std::span<Word> words(uint32_t lane, uint64_t address, uint32_t size);
  void stamp(uint32_t lane, Accesses write);
  void complete(uint32_t lane, const Copy& copy);

  Tile& tile_;
  Reporter& reporter_;
  Races& races_;
  size_t in_flight_ = 0;
  std::vector<Thread> threads_;
  std::vector<Word> words_;
};

}  // namespace kp::engine
