#pragma once

#include <cstdint>
#include <vector>

namespace kp {

/// A field of a struct that is to be declared in C.
struct CField {
  uint64_t offset;
  uint64_t size;
  uint64_t alignment;    ///< of its type, as that is declared
  uint64_t aligned = 0;  ///< the attribute that it needs to come to its offset, or 0
  uint64_t padding = 0;  ///< or else the bytes to declare before it
};

/// What brings a struct's fields to their offsets, and the struct to its size. A library does not
/// tell which `alignas` or packing did so in its source.
struct CLayout {
  /// The fields are in order, and do not overlap. `least_alignment` is 1 if it is not known.
  CLayout(std::vector<CField> given, uint64_t size, uint64_t least_alignment);

  std::vector<CField> fields;
  bool packed = false;
  uint64_t aligned = 0;  ///< the attribute that the struct needs, or 0
  uint64_t padding = 0;  ///< the bytes to declare after the last field
  uint64_t alignment = 1;
};

}  // namespace kp
