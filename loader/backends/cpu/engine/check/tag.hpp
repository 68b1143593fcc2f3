#pragma once

#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {

/// What the checker knows of a value, in a register of its own or beside a word of shared or local
/// memory. It is 0; or the Origin of a pointer; or *poison*, which says that the value has bytes
/// that were never initialised, and where those were read.
using Tag = uint32_t;

namespace tags {

constexpr Tag poison_bit = 1U << 31U;
/// With poison: the value was computed from such bytes, and not just moved.
constexpr Tag computed_bit = 1U << 30U;
/// With an origin: the pointer is being subtracted.
constexpr Tag negated_bit = 1U << 30U;
/// A sum of pointers with different origins.
constexpr Tag mixed = negated_bit;
constexpr uint32_t all_bytes = 0xFF;
constexpr uint32_t max_sources = (1U << 22U) - 1;
/// Of a word that nothing has written or read.
constexpr Tag fresh = poison_bit | 0xF;

constexpr bool is_poison(Tag tag) { return (tag & poison_bit) != 0; }
constexpr bool is_computed(Tag tag) { return is_poison(tag) && (tag & computed_bit) != 0; }
constexpr bool is_origin(Tag tag) { return tag != 0 && tag < negated_bit; }
/// A bit for each poisoned byte.
constexpr uint32_t bytes_of(Tag tag) { return is_poison(tag) ? tag & all_bytes : 0; }
constexpr uint32_t first_bytes(uint32_t count) { return (1U << count) - 1; }
/// 0 until a load has read it.
constexpr uint32_t source_of(Tag tag) { return (tag >> 8U) & max_sources; }
constexpr Tag from_source(Tag poison, uint32_t source) { return poison | source << 8U; }
constexpr Tag with_bytes(Tag poison, uint32_t bytes) {
  return bytes == 0 ? 0 : (poison & ~all_bytes) | bytes;
}
constexpr Tag computed_from(Tag tag, uint32_t size) {
  return is_poison(tag) ? with_bytes(tag | computed_bit, first_bytes(size)) : 0;
}

inline Tag in_lane(const Register& tags, uint32_t lane) {
  return static_cast<Tag>(Registers::in_lane(tags, Width::narrow, lane));
}

/// The tag that all the active threads have, if they have the same.
inline std::optional<Tag> common(const Tile& tile, const Register& tags) {
  if (!tags.vector) return static_cast<Tag>(tags.base);
  if (!tile.lone && tile.summary(*tags.vector, true).varying_bits != 0) return std::nullopt;
  return in_lane(tags, tile.active.first());
}

}  // namespace tags

/// Gathers the tags of one output for the active threads. Those that are not set are 0.
class TagWriter {
 public:
  void set(Tile& tile, uint32_t lane, Tag tag) {
    if (!vector_ && tag == common_) return;
    if (!vector_) vector_ = tile.spelt_out({common_}, Width::narrow, tile.active.warps());
    vector_->words<Tag>()[lane] = tag;
  }
  void set(Tile& tile, const LaneMask& lanes, Tag tag) {
    if (!vector_ && (tag == common_ || tile.active.is_within(lanes))) {
      common_ = tag;
    } else {
      lanes.each([&](uint32_t lane) { set(tile, lane, tag); });
    }
  }

  void write(Tile& tile, uint32_t slot) {
    Register all = vector_ ? Registers::plain(vector_) : Register{common_};
    if (const auto same = tags::common(tile, all)) {
      tile.pool.release(vector_);
      all = {*same};
    }
    tile.write(slot, all, Width::narrow);
  }

 private:
  Tag common_ = 0;
  Vector* vector_ = nullptr;
};

}  // namespace kp::engine
