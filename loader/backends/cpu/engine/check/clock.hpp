#pragma once

#include <cstdint>
#include <memory>

namespace kp::engine {

/// A vector clock: for each key, the time before which all is known. It is a Patricia tree that
/// never changes, so copies are free, and a join costs only as much as the two differ.
class Clock {
 public:
  Clock() = default;
  Clock(uint64_t key, uint32_t time);
  /// Whether they are one and the same.
  bool operator==(const Clock&) const = default;

  explicit operator bool() const { return root_ != nullptr; }
  /// 0 if it has no such key.
  [[nodiscard]] uint32_t time_of(uint64_t key) const;
  /// Takes the later time for each key.
  void join(const Clock& other);

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
};

}  // namespace kp::engine
