#pragma once

#include <memory>
#include <vector>

#include "backends/cpu/engine/core/lane_mask.hpp"

namespace kp::engine {

using Group = int32_t __attribute__((vector_size(group_size * sizeof(int32_t))));
using UnsignedGroup = uint32_t __attribute__((vector_size(sizeof(Group))));

/// What is known of a narrow vector's numbers, taken as signed, in some lanes.
struct Summary {
  int32_t min;
  int32_t max;
  uint32_t varying_bits;
  int32_t step;     ///< from a lane to the next
  bool is_regular;  ///< whether `step` holds in every group of every full warp
  bool is_linear;   ///< whether it holds from group to group too
};

/// A number for each lane, which follow this header. It changes only while it has one owner.
struct alignas(64) Vector {
  template <class Word>
  [[nodiscard]] Word* words() {
    return reinterpret_cast<Word*>(this + 1);
  }

  uint32_t owners;
  bool is_wide;
  /// Whether it follows from the threads' indices alone, and is kept for the whole launch.
  bool is_lasting;
  bool has_whole;
  uint64_t part_of;  ///< the Registers::mask_id that `part` is for; 0 for none
  Summary whole;
  Summary part;
};

/// A register's value in each lane: `base + scale * vector[lane]`, or with no vector just `base`.
///
/// So most index arithmetic changes two numbers and no lane. A wide register may have a narrow
/// vector, whose numbers are then signed. A predicate's vector has a word of bits for each warp.
struct Register {
  bool operator==(const Register&) const = default;

  uint64_t base = 0;
  uint64_t scale = 0;
  Vector* vector = nullptr;
};

/// Hands out the vector that was given back last, since that one is in the cache.
class VectorPool {
 public:
  /// Takes back every vector. Later ones have so many lanes.
  void restart(uint32_t lanes) {
    constexpr size_t kept_slabs = 8;
    slabs_.resize(std::min(slabs_.size(), kept_slabs));
    lanes_ = lanes;
    slab_ = used_ = 0;
    free_ = {};
  }

  Vector* take(bool is_wide) {
    Vector*& first = free_[is_wide ? 1 : 0];
    Vector* vector = first ? first : carve(is_wide);
    if (first) first = *vector->words<Vector*>();
    vector->owners = 1;
    vector->is_wide = is_wide;
    vector->is_lasting = vector->has_whole = false;
    vector->part_of = 0;
    return vector;
  }

  void release(Vector* vector) {
    if (!vector || --vector->owners > 0) return;
    *vector->words<Vector*>() = std::exchange(free_[vector->is_wide ? 1 : 0], vector);
  }

 private:
  static constexpr size_t slab_size = 2048;  // in headers

  [[gnu::noinline]] Vector* carve(bool is_wide) {
    const size_t size = 1 + size_t{lanes_} * (is_wide ? 8 : 4) / sizeof(Vector);
    if (used_ + size > slab_size) {
      ++slab_;
      used_ = 0;
    }
    if (slab_ == slabs_.size()) slabs_.emplace_back(slab_size);
    return &slabs_[slab_][std::exchange(used_, used_ + size)];
  }

  std::array<Vector*, 2> free_{};
  std::vector<std::vector<Vector>> slabs_;
  size_t slab_ = 0;
  size_t used_ = 0;
  uint32_t lanes_ = 0;
};

}  // namespace kp::engine
