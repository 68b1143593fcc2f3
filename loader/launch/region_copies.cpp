#include "launch/region_copies.hpp"

#include "memory/address_book.hpp"
#include "memory/device_copies.hpp"
#include "memory/written.hpp"

namespace kp {
namespace {

SharedBuffer bytes_at(std::shared_ptr<Storage> storage, std::byte* address, size_t size) {
  return std::make_shared<Buffer>(std::move(storage), address, type_of_dtype(KP_UINT8),
                                  std::array{static_cast<int64_t>(size)});
}

}  // namespace

void RegionCopies::add(const SharedBuffer& buffer, std::byte* place) {
  if (buffer->size > 0)
    originals_.push_back({bytes_at(buffer->storage, buffer->address, buffer->size), place});
}

void RegionCopies::add(const std::shared_ptr<const Texture>& texture) {
  add_once(textures_, texture);
  if (texture->layout().rank == 0) add(bytes_at(texture->storage, texture->address, texture->size));
}

void RegionCopies::copy() {
  std::ranges::sort(originals_, {}, [](const Original& each) {
    return std::tuple(first_address(*each.bytes), each.place == nullptr, ~each.bytes->size);
  });
  // Neighbours in one allocation stay so, since the end of one is the start of the next.
  each_overlapping<Original>(
      originals_, [](const Original& each) { return each.bytes->range(); },
      [this](auto group, AddressRange whole) { copy_overlapping(group, whole.end); },
      [](const auto& first, const auto& next) {
        return first.bytes->storage == next.bytes->storage;
      });
  for (const auto& texture : textures_) copy_texture(*texture);
}

void RegionCopies::copy_overlapping(std::span<const Original> group, uint64_t end) {
  const uint64_t begin = first_address(*group[0].bytes);
  std::shared_ptr<Storage> storage;
  std::byte* place = group[0].place;
  if (place) {
    storage = std::make_shared<Storage>(cpu_.device(), MemoryKind::device, Storage::Foreign());
    end = begin + group[0].bytes->size;
    group = group.first(1);
  } else {
    const size_t padding = begin % cuda_alignment;
    storage = std::make_shared<Storage>(cpu_, padding + end - begin, MemoryKind::device);
    place = storage->allocation() + padding;
  }
  copies_[begin] = bytes_at(storage, place, end - begin);
  uint64_t done = begin;
  for (const auto& [whole, unused] : group) {
    const uint64_t own_end = first_address(*whole) + whole->size;
    if (own_end <= done) continue;
    const auto rest =
        bytes_at(whole->storage, whole->address + (done - first_address(*whole)), own_end - done);
    copy_buffer(bytes_at(storage, moved(done), rest->size), rest);
    if (cpu_.device().is_asynchronous()) cpu_.device().synchronize();
    carry_written_state(moved(done), *rest);
    done = own_end;
  }
}

void RegionCopies::copy_texture(const Texture& texture) {
  kp_cpu_texture layout = texture.layout();
  const std::array length{static_cast<int64_t>(size_in_bytes(layout) / texture.type().size)};
  std::shared_ptr<Texture> copy;
  if (layout.rank == 0) {
    const auto& storage = std::prev(copies_.upper_bound(first_address(texture)))->second->storage;
    const Buffer texels(storage, moved(first_address(texture)), texture.type(), length);
    layout.texels = texels.address;
    copy = std::make_shared<Texture>(texels, layout);
  } else {
    const auto texels = Buffer::create(cpu_, texture.type(), length);
    texture.read(texels);
    (copy = std::make_shared<Texture>(*texels, layout))->write(texels);
  }
  objects_[texture.sampler().surface] = copy->sampler().surface;
  objects_[texture.sampler().texture] = copy->sampler().texture;
  texture_copies_.push_back(std::move(copy));
}

std::byte* RegionCopies::moved(uint64_t address) const {
  const auto& [begin, copy] = *std::prev(copies_.upper_bound(address));
  return copy->address + (address - begin);
}

}  // namespace kp
