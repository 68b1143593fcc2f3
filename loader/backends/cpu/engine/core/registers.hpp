#pragma once

#include <boost/noncopyable.hpp>
#include <optional>

#include "backends/cpu/engine/core/vector.hpp"

namespace kp::engine {

/// The least and the greatest of `base + scale * vector[lane]`, with no wrapping.
struct Interval {
  bool is_known;
  int64_t low;
  int64_t high;
  int64_t base;
  int64_t scale;
};

/// The registers of a tile's active threads. A Register that is handed over or returned owns its
/// vector, and holds only for those threads.
class Registers {
 public:
  /// A register spelt out for each lane of some warps, for as long as this lasts.
  class Spread : boost::noncopyable {
   public:
    Spread() {}  // NOLINT(modernize-use-equals-default): set() fills it
    Spread(Registers& registers, const Register& value, Width width) {
      set(registers, value, width, registers.active.warps());
    }
    ~Spread() {
      if (made) pool_->release(made);
    }
    void set(Registers& registers, const Register& value, Width width, uint32_t warps);

    template <class Word>
    [[nodiscard]] const Word* of_warp(uint32_t warp) const {
      return static_cast<const Word*>(data) + size_t{warp & varies} * warp_size;
    }
    [[nodiscard]] uint32_t bits_of_warp(uint32_t warp) const {
      return static_cast<const uint32_t*>(data)[warp & varies];
    }

    const void* data;  ///< as LaneArrays has it
    uint32_t varies;
    Vector* made = nullptr;

   private:
    VectorPool* pool_;
    alignas(32) std::array<uint64_t, warp_size> same_;
  };

  static Register shared(const Register& value) {
    if (value.vector) ++value.vector->owners;
    return {value.base, value.scale, value.vector};
  }
  static Register plain(Vector* vector) { return {0, 1, vector}; }
  static bool is_plain(const Register& value, Width width) {
    if (width == Width::wide) return value.base == 0 && value.scale == 1 && value.vector->is_wide;
    return static_cast<uint32_t>(value.base) == 0 && static_cast<uint32_t>(value.scale) == 1;
  }

  /// A narrow value has zeros on top, and a predicate is 0 or 1.
  static uint64_t in_lane(const Register& value, Width width, uint32_t lane) {
    uint64_t number = value.base;
    if (Vector* vector = value.vector) {
      if (width == Width::predicate)
        return (vector->words<uint32_t>()[lane / warp_size] >> (lane % warp_size)) & 1U;
      number +=
          value.scale * (vector->is_wide ? vector->words<uint64_t>()[lane]
                                         : static_cast<uint64_t>(vector->words<int32_t>()[lane]));
    }
    return width == Width::wide ? number : static_cast<uint32_t>(number);
  }

  /// Whether threads that are waiting will still read the slot.
  [[nodiscard]] bool is_needed(uint32_t slot) const {
    return needed && ((needed[slot / 64] >> (slot % 64)) & 1U) != 0;
  }

  [[gnu::always_inline]] void write(uint32_t slot, const Register& value, Width width) {
    const auto [base, scale, vector] = value;
    if (is_needed(slot)) [[unlikely]] {
      blend(slot, base, scale, vector, width);
      return;
    }
    Register& own = slots[slot];
    own.base = base;
    own.scale = scale;
    pool.release(std::exchange(own.vector, vector));
  }

  /// A new vector with the value in the lanes of those warps.
  Vector* spelt_out(const Register& value, Width width, uint32_t warps);

  /// Of a narrow vector, in at least the active lanes; in no others if it must be `exact`.
  const Summary& summary(Vector& vector, bool exact) const {
    if (vector.has_whole && (!exact || mask_id == 0)) return vector.whole;
    return mask_id != 0 && vector.part_of == mask_id ? vector.part : summarise(vector, exact);
  }
  /// Of a register that is read as that kind of number. Unknown if it may wrap, or is wide.
  [[nodiscard, gnu::always_inline]] Interval interval(const Register& value, Width width,
                                                      bool is_signed, bool exact) const {
    const bool wide = width == Width::wide;
    const int64_t base = wide ? static_cast<int64_t>(value.base) : static_cast<int32_t>(value.base);
    const int64_t scale =
        wide ? static_cast<int64_t>(value.scale) : static_cast<int32_t>(value.scale);
    int64_t low = 0;
    int64_t high = 0;
    if (value.vector) {
      if (value.vector->is_wide || scale != static_cast<int32_t>(scale)) return {};
      const Summary& known = summary(*value.vector, exact);
      low = scale * (scale < 0 ? known.max : known.min);
      high = scale * (scale < 0 ? known.min : known.max);
    }
    if (__builtin_add_overflow(low, base, &low) || __builtin_add_overflow(high, base, &high))
      return {};
    if (wide) return {is_signed || low >= 0, low, high, base, scale};
    const int64_t least =
        is_signed ? int64_t{static_cast<int32_t>(low)} : int64_t{static_cast<uint32_t>(low)};
    const int64_t turns = least - low;
    return {high + turns <= (is_signed ? all_bits / 2 : all_bits), least, high + turns,
            base + turns, scale};
  }

  /// Comes after each change of `active`.
  void note_active();

  Register* slots = nullptr;
  const uint64_t* needed = nullptr;  ///< a bit for each slot; null if no thread waits in the frame
  VectorPool pool;
  LaneMask active;
  uint32_t full_warps = 0;       ///< those that are all active
  std::optional<uint32_t> lone;  ///< the active lane, if there is just one
  uint64_t mask_id = 0;          ///< 0 if all are active, and else new for each `active`
  LaneMask all;                  ///< the threads of a tile that has all its blocks

 private:
  void blend(uint32_t slot, uint64_t base, uint64_t scale, Vector* vector, Width width);
  const Summary& summarise(Vector& vector, bool exact) const;

  uint64_t masks_seen_ = 0;
};

}  // namespace kp::engine
