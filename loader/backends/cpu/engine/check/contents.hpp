#pragma once

#include "backends/cpu/engine/check/accesses.hpp"
#include "backends/cpu/engine/check/memory_tags.hpp"
#include "backends/cpu/engine/check/reporter.hpp"

namespace kp::engine {

/// Carries tags through memory, and finds where uninitialised values are used.
class Contents {
 public:
  /// What a thread does with a value.
  enum class Use : uint8_t { branch, address, store, update, print };

  Contents(Reporter& reporter, Origins& origins)
      : tile_(reporter.tile),
        reporter_(reporter),
        origins_(origins),
        local_(tile_),
        shared_(tile_) {}

  void restart();
  /// Poisons a frame's variables.
  void enter(const Frame& frame, const LaneMask& lanes);
  void copy_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes);

  /// `out` has a writer for each element, and `in` a register of tags.
  void load(const Accesses& all, std::span<TagWriter> out);
  void store(const Accesses& all, std::span<const Register> in);
  void update(const Accesses& all, std::span<const Register> in, TagWriter& out);
  /// Of up to 8 bytes, at an offset in the lane's access.
  Tag read(const Accesses& all, uint32_t lane, uint32_t offset, uint32_t size);
  void write(const Accesses& all, uint32_t lane, uint32_t offset, uint32_t size, Tag tag);

  /// Reports the poison, and says whether that check is on there.
  bool use(Tag poison, Use use, uint32_t context, uint32_t lane);

 private:
  /// Where poison was first read.
  struct Source {
    uint32_t context;
    std::string what;
    std::string element;
    std::optional<int64_t> index;
    uint64_t thread;
    ptx::Space space;
  };

  [[nodiscard]] bool may_have_tags(const Accesses& all);
  Tag word_at(const Accesses& all, uint64_t word, uint32_t lane);
  Tag with_source(Tag tag, const Accesses& all, uint32_t lane, uint32_t offset, uint32_t size);
  bool load_row(const Accesses& all, uint32_t offset, uint32_t size, TagWriter& out);
  bool store_row(const Accesses& all, uint32_t offset, uint32_t size, Tag tag);
  void clear(const Accesses& all);
  void find_pointers(const Accesses& all, uint32_t offset, TagWriter& out);
  Sighting describe(const Source& source, Use use, uint32_t context, uint32_t lane);

  Tile& tile_;
  Reporter& reporter_;
  Origins& origins_;
  LocalTags local_;
  SharedTags shared_;
  std::vector<Source> sources_;  ///< numbered after the sites, each of which is a source too
  std::map<std::pair<uint32_t, size_t>, uint32_t> source_numbers_;
};

}  // namespace kp::engine
