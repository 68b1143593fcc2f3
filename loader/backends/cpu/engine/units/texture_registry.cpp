#include "backends/cpu/engine/units/texture_registry.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "support/lasting.hpp"

namespace kp::engine {
namespace {

using SharedTexture = std::shared_ptr<const TextureObject>;

struct TextureTable : std::unordered_map<uint64_t, SharedTexture> {};

/// It is never destroyed, because a program's own static objects may hold textures.
std::atomic<uint64_t> textures_made{0};
std::atomic<uint64_t> textures_destroyed{0};

void enter_texture(uint64_t handle, TextureObject object) {
  auto shared = std::make_shared<const TextureObject>(std::move(object));
  const Exclusive<TextureTable> table;
  (*table)[handle] = std::move(shared);
}

SharedTexture find_texture(uint64_t handle) {
  const Exclusive<TextureTable> table;
  const auto found = table->find(handle);
  return found == table->end() ? nullptr : found->second;
}

}  // namespace

// The handle is odd, so it is no layout's address, and it is never given again.
Texture::Texture(Image image, const Sampling& sampling) : handle_(2 * textures_made++ + 1) {
  enter_texture(handle_, {std::move(image), sampling});
}

Texture::Texture(const kp_cpu_texture& layout) {
  auto copy = std::make_shared<kp_cpu_texture>(layout);
  handle_ = reinterpret_cast<uint64_t>(copy.get());
  const Image::Level level{static_cast<std::byte*>(layout.texels), std::to_array(layout.size),
                           size_t{layout.size[0]} * layout.channel_size * layout.channels};
  // The first geometries are in the order of their ranks.
  const auto geometry = static_cast<Image::Geometry>(layout.rank);
  enter_texture(handle_, {{geometry, layout.kind, layout.channel_size, layout.channels,
                           std::vector{level}, false, std::move(copy)},
                          {.address = std::to_array(layout.address),
                           .linear = layout.linear != 0,
                           .normalized = layout.normalized != 0,
                           .scaled = layout.scaled != 0}});
}

Texture::Texture(Texture&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}

Texture& Texture::operator=(Texture other) noexcept {
  std::swap(handle_, other.handle_);
  return *this;
}

Texture::~Texture() {
  if (handle_ == 0) return;
  TextureTable::node_type removed;  // its texels are freed outside the lock
  const Exclusive<TextureTable> table;
  removed = table->extract(handle_);
  ++textures_destroyed;
}

void TextureObject::check_reads(const Warp& warp, const Image::Level& level,
                                const Warp::Lanes& offsets) const {
  const uint64_t end = std::ranges::max(offsets) + texel_size();
  const auto lane = static_cast<uint32_t>(std::countr_zero(warp.active));
  constexpr uint64_t most = uint64_t{1} << 31;
  for (uint64_t done = 0; done < end; done += most) {
    std::ignore =
        warp.locate(lane, ptx::Space::global, reinterpret_cast<uint64_t>(level.texels) + done,
                    static_cast<uint32_t>(std::min(end - done, most)), 1, false);
  }
}

const TextureObject& texture_object(const Warp& warp, uint32_t lane, uint64_t handle) {
  struct Recent {
    uint64_t destroyed = 0;
    size_t next = 0;
    std::array<std::pair<uint64_t, SharedTexture>, 8> entries;
  };
  thread_local Recent recent;
  if (const uint64_t destroyed = textures_destroyed; destroyed != recent.destroyed)
    recent = {destroyed, 0, {}};
  for (const auto& [known, object] : recent.entries) {
    if (known == handle && object) return *object;
  }
  SharedTexture object = find_texture(handle);
  if (!object) {
    warp.fault(lane, Fault::Kind::illegal_address,
               handle == 0 ? "it uses a null texture or surface"
                           : fmt::format("it uses {:#x} as a texture or surface, which has been "
                                         "destroyed or never was one",
                                         handle));
  }
  auto& entry = recent.entries[recent.next++ % recent.entries.size()];
  entry = {handle, std::move(object)};
  return *entry.second;
}

}  // namespace kp::engine
