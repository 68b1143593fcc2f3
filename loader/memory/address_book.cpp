#include "memory/address_book.hpp"

#include <algorithm>
#include <set>

namespace kp {

AddressBook::AddressBook(std::vector<std::shared_ptr<const Region>> others) {
  std::ranges::move(handles::all<Buffer>(), std::back_inserter(others));
  std::ranges::move(handles::all<Texture>(), std::back_inserter(others));
  std::set<const Storage*> seen;
  while (!others.empty()) {
    const std::shared_ptr<const Region> region = std::move(others.back());
    others.pop_back();
    if (!region || region->size == 0) continue;
    if (seen.insert(region->storage.get()).second) {
      for (const Use& use : region->storage->referenced()) others.push_back(use.region);
    }
    if (const auto texture = std::dynamic_pointer_cast<const Texture>(region)) {
      textures_[texture->sampler().texture] = textures_[texture->sampler().surface] = texture;
    } else {
      lines_.push_back({std::static_pointer_cast<const Buffer>(region)});
    }
  }
  textures_.erase(0);
  std::ranges::sort(lines_, {}, [](const Line& line) { return first_address(*line.buffer); });
  uint64_t furthest = 0;
  for (Line& line : lines_) {
    furthest = std::max(furthest, first_address(*line.buffer) + line.buffer->size);
    line.furthest_end = furthest;
  }
}

SharedBuffer AddressBook::buffer_at(uint64_t address) const {
  const auto rank = [address](const Buffer& buffer) {
    return std::pair(address < first_address(buffer) + buffer.size, buffer.size);
  };
  SharedBuffer best;
  auto line = std::ranges::upper_bound(
      lines_, address, {}, [](const Line& each) { return first_address(*each.buffer); });
  while (line != lines_.begin() && std::prev(line)->furthest_end >= address) {
    --line;
    const Buffer& buffer = *line->buffer;
    if (address <= first_address(buffer) + buffer.size && (!best || rank(buffer) > rank(*best)))
      best = line->buffer;
  }
  return best;
}

std::shared_ptr<const Texture> AddressBook::texture_of(uint64_t object) const {
  const auto found = textures_.find(object);
  return found == textures_.end() ? nullptr : found->second;
}

}  // namespace kp
