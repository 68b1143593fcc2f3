#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "backends/cpu/engine/check/clock.hpp"

namespace kp::engine {

/// What has been released through one word of memory.
///
/// A barrier passes on its arrivals only when their phase is complete. Otherwise a thread that
/// wakes late would come after those that have run on to the next phase, and their races would be
/// hidden.
class Released {
 public:
  void add(const Clock& clock) { passed_on_.join(clock); }
  /// For a barrier. Where the top bit of `phase_word` flips with each phase, that completes them.
  void arrive(const Clock& clock, uint32_t* phase_word = nullptr) {
    phase_word_ = phase_word;
    follow_phase();
    arrivals_.join(clock);
  }
  void complete_phase() { passed_on_.join(arrivals_); }

  [[nodiscard]] const Clock& arrivals() const { return arrivals_; }
  const Clock& passed_on() {
    follow_phase();
    return passed_on_;
  }

 private:
  void follow_phase() {
    if (!phase_word_) return;
    const uint32_t phase = std::atomic_ref(*phase_word_).load() >> 31U;
    if (std::exchange(phase_, phase) != phase) complete_phase();
  }

  Clock passed_on_;
  Clock arrivals_;
  uint32_t* phase_word_ = nullptr;
  uint32_t phase_ = 0;
};

/// What has been released to all blocks, through each address of global memory.
class Releases {
 public:
  template <class Change>
  void change(uint64_t address, Change change) {
    const std::scoped_lock guard(mutex_);
    change(words_[address]);
    any_ = true;
  }

  Clock at(uint64_t address) {
    if (!any_) return {};
    const std::scoped_lock guard(mutex_);
    const auto found = words_.find(address);
    return found == words_.end() ? Clock() : found->second.passed_on();
  }

 private:
  std::atomic<bool> any_{false};
  std::mutex mutex_;
  std::unordered_map<uint64_t, Released> words_;
};

}  // namespace kp::engine
