#pragma once

#include "backends/cpu/engine/core/vector.hpp"

namespace kp::engine {

/// Results that follow from the threads' indices alone, such as `threadIdx.x % 32`. A worker's
/// first tile leaves them here, with their summaries, for its later ones.
class Memo {
 public:
  struct Key {
    bool operator==(const Key&) const = default;

    const void* operation = nullptr;
    std::array<Register, 3> inputs;
  };

  void restart(bool enabled) {
    if (!empty_) entries_.fill({});
    empty_ = true;
    last_ = nullptr;
    learning_ = enabled;
  }
  void stop_learning() { learning_ = false; }
  [[nodiscard]] bool is_in_use() const { return learning_ || !empty_; }

  /// The result, with a new owner; or null. `make` must fill all the lanes of a tile.
  template <class Make>
  [[gnu::always_inline]] Vector* find(const Key& key, Make make) {
    if (last_ && last_->key == key) {
      ++last_->result->owners;
      return last_->result;
    }
    auto hash = reinterpret_cast<uint64_t>(key.operation);
    for (const Register& input : key.inputs)
      hash = hash * 31 + input.base * 7 + input.scale + reinterpret_cast<uint64_t>(input.vector);
    hash = (hash * 0x9E3779B97F4A7C15) >> 32U;
    for (uint64_t probe = 0; probe < probes; ++probe) {
      Entry& entry = entries_[(hash + probe) % entries_.size()];
      if (!entry.result) {
        if (!learning_) return nullptr;
        entry = {key, make()};
        entry.result->is_lasting = true;
        empty_ = false;
      }
      if (entry.key != key) continue;
      last_ = &entry;
      ++entry.result->owners;
      return entry.result;
    }
    return nullptr;
  }

 private:
  static constexpr uint64_t probes = 3;

  struct Entry {
    Key key;
    Vector* result = nullptr;
  };

  const Entry* last_ = nullptr;
  bool learning_ = false;
  bool empty_ = true;
  std::array<Entry, 128> entries_;
};

}  // namespace kp::engine
