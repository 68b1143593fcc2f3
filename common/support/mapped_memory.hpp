#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kp {

/// Tells which addresses can be read, or run, without a signal.
class MappedMemory {
 public:
  struct Range {
    uintptr_t begin;
    uintptr_t end;
    bool is_code;
  };

  /// Of the process, as it is now.
  MappedMemory();
  /// Of these ranges alone.
  explicit MappedMemory(std::vector<Range> ranges) : ranges_(std::move(ranges)), is_whole_(true) {}

  /// How many bytes there are from `address` on; 0 if it is not mapped.
  size_t readable_from(const void* address);
  bool is_code(const void* address);

 private:
  const Range* find(uintptr_t address);
  void add_all_mappings();

  std::vector<Range> ranges_;
  bool is_whole_ = false;
};

}  // namespace kp
