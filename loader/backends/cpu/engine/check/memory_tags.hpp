#pragma once

#include "backends/cpu/engine/check/accesses.hpp"

/// A tag for each word of a tile's local and shared memory. A word's poison has 4 bits of bytes.
namespace kp::engine {

/// Threads usually have the same tag in a row of local memory, so that is kept once, with their
/// mask.
class LocalTags {
 public:
  explicit LocalTags(const Tile& tile) : tile_(tile) {}

  /// If all those lanes have the same.
  std::optional<Tag> common(uint64_t word, const LaneMask& lanes) {
    const Row& own = row(word);
    return lanes.is_within(own.holders) ? std::optional(own.common) : std::nullopt;
  }
  Tag at(uint64_t word, uint32_t lane) {
    const Row& own = row(word);
    return own.holders.has(lane) || own.others.empty() ? own.common : own.others[lane];
  }
  void set(uint64_t word, const LaneMask& lanes, Tag tag);
  void set(uint64_t word, uint32_t lane, Tag tag);

 private:
  struct Row {
    Tag common = 0;
    LaneMask holders;
    std::vector<Tag> others;
  };

  Row& row(uint64_t word) {
    if (word >= rows_.size()) rows_.resize(word + 1, {0, tile_.all});
    return rows_[word];
  }
  [[nodiscard]] size_t lane_count() const {
    return size_t{warp_size} * std::bit_width(tile_.all.warps());
  }

  const Tile& tile_;
  std::vector<Row> rows_;
};

class SharedTags {
 public:
  explicit SharedTags(const Tile& tile);
  /// Poisons all but the system's part.
  void restart();

  /// Whether a byte in that range has a tag, in a block that has one of the lanes.
  [[nodiscard]] bool any_in(const LaneMask& lanes, uint64_t low, uint64_t high) const;
  [[nodiscard]] bool any_at(const Accesses& all) const;
  [[nodiscard]] Tag at(uint64_t word, uint32_t lane) const {
    const size_t index = starts_[lane / warp_size] + word;
    if (((tagged_[index / 64] >> (index % 64)) & 1U) == 0) return 0;
    return ((listed_[index / 64] >> (index % 64)) & 1U) != 0 ? tags_[index] : tags::fresh;
  }
  void set(uint64_t word, uint32_t lane, Tag tag);
  void clear(uint64_t word, uint32_t lane, uint32_t count);

 private:
  const Tile& tile_;
  size_t block_words_;
  std::array<size_t, max_warps> starts_{};
  std::vector<uint64_t> tagged_;  ///< a bit for each word
  std::vector<uint64_t> listed_;  ///< likewise: whether its tag is in `tags_`, and not fresh
  std::vector<Tag> tags_;
};

}  // namespace kp::engine
