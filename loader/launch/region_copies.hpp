#pragma once

#include <map>

#include "memory/texture.hpp"

namespace kp {

/// Copies of any device's buffers and textures, on a CPU device. They overlap as the originals do,
/// and have their alignment and their unwritten bytes.
class RegionCopies {
 public:
  explicit RegionCopies(Stream& cpu) : cpu_(cpu) {}

  /// With a `place`, the copy goes there, and so do those of the buffers inside it.
  void add(const SharedBuffer& buffer, std::byte* place = nullptr);
  void add(const std::shared_ptr<const Texture>& texture);
  /// Makes the copies of all that has been added.
  void copy();

  /// Where a byte of the originals has its copy. It may also be the end of one.
  [[nodiscard]] std::byte* moved(uint64_t address) const;
  /// What stands for the texture or surface object of an original.
  [[nodiscard]] uint64_t moved_object(uint64_t object) const { return objects_.at(object); }

 private:
  struct Original {
    SharedBuffer bytes;
    std::byte* place;
  };

  void copy_overlapping(std::span<const Original> group, uint64_t end);
  void copy_texture(const Texture& texture);

  Stream& cpu_;
  std::vector<Original> originals_;
  std::vector<std::shared_ptr<const Texture>> textures_;
  std::map<uint64_t, SharedBuffer> copies_;  ///< of each group, by the address of its original
  std::map<uint64_t, uint64_t> objects_;
  std::vector<std::shared_ptr<Texture>> texture_copies_;
};

}  // namespace kp
