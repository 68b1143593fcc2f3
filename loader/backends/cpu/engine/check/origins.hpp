#pragma once

#include <deque>
#include <map>

#include "backends/cpu/engine/check/tag.hpp"
#include "backends/cpu/engine/checking.hpp"

namespace kp::engine {

/// The object that a pointer came from, and must stay in.
struct Origin {
  enum class Kind : uint8_t {
    named,      ///< a parameter's buffer or a variable
    described,  ///< its name is a phrase, such as "a local array"
    dynamic_shared,
    heap_block,
    freed,
    whole_space,
    unwatched  ///< the engine's own checks apply, and no others
  };

  [[nodiscard]] bool has_name() const {
    return kind == Kind::named || kind == Kind::dynamic_shared;
  }
  /// The size of the elements that a message counts in, for an access of this size.
  [[nodiscard]] uint32_t unit(uint32_t access_size) const {
    return element_size != 0 ? element_size : access_size;
  }
  [[nodiscard]] int64_t index_of(uint64_t address, uint32_t access_size) const;
  /// Such as "x[3]".
  [[nodiscard]] std::string element_text(uint64_t address, uint32_t access_size) const;

  std::string name;
  Kind kind = Kind::named;
  ptx::Space space = ptx::Space::global;  ///< or shared, or local
  Extent extent;                          ///< in that space
  uint64_t start = 0;                     ///< of element 0
  uint32_t element_size = 0;
  bool is_const = false;
  bool stays_unchanged = false;     ///< whether the launch's parameters can only read it
  bool overlaps_unchanged = false;  ///< whether it leads to such memory all the same
  size_t name_hash = 0;
  /// As last seen; for a heap block, Heap::frees().
  uint64_t frees = 0;
  std::optional<bool> has_unwritten;
};

/// The origins that a tile's tags stand for.
class Origins {
 public:
  explicit Origins(Tile& tile);
  /// Forgets those that earlier blocks came upon, if they are many.
  void restart();

  /// Null if the tag is no origin.
  Origin* find(Tag tag) { return tags::is_origin(tag) && tag < all_.size() ? &all_[tag] : nullptr; }

  /// Each gives 0 if the value is no pointer.
  Tag of_parameter(uint32_t offset, uint64_t value);
  /// For a value that was read from `holder`, if that is not null.
  Tag of_value(uint64_t value, const Origin* holder);
  /// For what a function of the device has returned.
  Tag of_allocation(uint64_t value);
  /// For an access through a pointer whose origin is unknown.
  Tag of_address(ptx::Space space, uint64_t address, uint32_t size);
  Tag of_local(uint32_t variable, uint32_t frame_base);

 private:
  Tag add(Origin origin);
  [[nodiscard]] std::optional<Extent> extent_of(const PointerArgument& argument) const;
  void find_unchanged();
  std::optional<Origin> look_up(uint64_t address) const;
  [[nodiscard]] std::string name_at(uint64_t address) const;

  Tile& tile_;
  std::span<const PointerArgument> arguments_;
  std::map<uint32_t, Extent> unchanged_;  ///< by the offsets of their arguments
  Extent known_span_;
  std::deque<Origin> all_;
  size_t lasting_ = 0;  ///< how many the prologue may refer to
  std::map<uint32_t, Tag> parameters_;
  std::map<std::pair<size_t, uint64_t>, Tag> by_value_;  ///< by the holder's name, and the end
  std::map<std::pair<uint32_t, uint32_t>, Tag> locals_;
};

}  // namespace kp::engine
