#pragma once

#include <map>

#include "memory/texture.hpp"

namespace kp {

/// Finds the buffer that an address is in, and the texture of a texture object, on any device. It
/// knows those that have a handle when it is made, and what their elements refer to.
class AddressBook {
 public:
  /// `others` are further buffers and textures.
  explicit AddressBook(std::vector<std::shared_ptr<const Region>> others);

  /// The largest that holds the address, or else one that ends there. Null if there is none.
  [[nodiscard]] SharedBuffer buffer_at(uint64_t address) const;
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<const Texture> texture_of(uint64_t object) const;

 private:
  struct Line {
    SharedBuffer buffer;
    uint64_t furthest_end = 0;  ///< of this one and the earlier ones
  };

  std::vector<Line> lines_;  ///< by address
  std::map<uint64_t, std::shared_ptr<const Texture>> textures_;
};

inline uint64_t first_address(const Region& region) {
  return reinterpret_cast<uint64_t>(region.address);
}

}  // namespace kp
