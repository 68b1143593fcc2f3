#include "memory/texture.hpp"

#include <fmt/ranges.h>

#include "memory/device_copies.hpp"
#include "memory/host_copies.hpp"
#include "support/required.hpp"

namespace kp {
namespace {

constexpr size_t alias_alignment = 512;
/// By rank, x first: what every GPU allows of a texture that is a surface too.
constexpr std::array<Size3, 4> max_sizes{
    {{1U << 27U, 1, 1}, {32768, 1, 1}, {131072, 65536, 1}, {16384, 16384, 16384}}};

template <size_t Count>
uint32_t choice(const char* option, const char* name,
                const std::array<std::string_view, Count>& names) {
  const auto* found = name ? std::ranges::find(names, name) : names.begin();
  if (found != names.end()) return static_cast<uint32_t>(found - names.begin());
  fail(KP_ARGUMENT_ERROR, "a texture's {} is one of {}, got \"{}\"", option, fmt::join(names, ", "),
       name);
}

/// Returns the axes that are left when the channels are taken out.
Shape read_format(const Buffer& source, uint32_t channels, kp_cpu_texture& layout) {
  const Type* type = &source.type();
  Shape axes = source.shape();
  layout.channels = std::max(channels, 1U);
  if (type->kind == Kind::array) {
    layout.channels = static_cast<uint32_t>(type->count());
    type = type->element;
  } else if (channels > 1) {
    if (axes.empty() || axes.back() != channels) {
      fail(KP_ARGUMENT_ERROR, "{0} channels need a shape that ends in {0}, got ({1})", channels,
           fmt::join(axes, ", "));
    }
    axes = axes.first(axes.size() - 1);
  }
  const bool usable = type->kind == Kind::signed_integer || type->kind == Kind::unsigned_integer ||
                      type->kind == Kind::real;
  if (!usable || type->size > 4 || layout.channels == 3 || layout.channels > 4) {
    fail(KP_ARGUMENT_ERROR,
         "a texel has 1, 2 or 4 channels of float32, float16 or integers of up to 32 bits, got {} "
         "of {}",
         layout.channels, type->name);
  }
  layout.kind = static_cast<uint32_t>(type->kind);
  layout.channel_size = static_cast<uint32_t>(type->size);
  return axes;
}

void read_sizes(Shape axes, bool alias, kp_cpu_texture& layout) {
  if (axes.empty() || axes.size() > (alias ? 1 : 3)) {
    fail(KP_ARGUMENT_ERROR, "a texture {}, got {}",
         alias ? "that is an alias has one axis" : "has one to three axes", axes.size());
  }
  layout.rank = alias ? 0 : static_cast<uint32_t>(axes.size());
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t size = axis < axes.size() ? axes[axes.size() - 1 - axis] : 1;
    if (size < 1 || size > max_sizes[layout.rank][axis]) {
      fail(KP_ARGUMENT_ERROR, "this texture can have from 1 to {} texels along {}, got {}",
           max_sizes[layout.rank][axis], "xyz"[axis], size);
    }
    layout.size[axis] = static_cast<uint32_t>(size);
  }
}

/// Refuses what CUDA would silently ignore.
void read_sampling(const kp_texture_options& options, kp_cpu_texture& layout) {
  layout.normalized = (options.flags & KP_TEXTURE_NORMALIZED) != 0;
  layout.scaled = (options.flags & KP_TEXTURE_SCALED) != 0;
  layout.linear = choice<2>("filter", options.filter, {"nearest", "linear"});
  for (size_t axis = 0; axis < 3; ++axis) {
    layout.address[axis] =
        choice<4>("address mode", options.address[axis], {"clamp", "border", "wrap", "mirror"});
    if (layout.address[axis] >= KP_WRAP && layout.normalized == 0) {
      fail(KP_ARGUMENT_ERROR, "the address mode {} needs normalized coordinates",
           options.address[axis]);
    }
    // The GPU would blend a texture of one axis with the border above it.
    if (axis >= layout.rank) layout.address[axis] = KP_CLAMP;
  }
  const bool real = layout.kind == KP_TYPE_FLOAT;
  if (layout.scaled != 0 && (real || layout.channel_size > 2)) {
    fail(KP_ARGUMENT_ERROR, "only integers of 8 or 16 bits can be scaled");
  }
  if (layout.linear != 0 && !real && layout.scaled == 0) {
    fail(KP_ARGUMENT_ERROR, "the linear filter needs floats, or integers that are scaled");
  }
  if (layout.rank == 0 && (layout.linear | layout.normalized) != 0) {
    fail(KP_ARGUMENT_ERROR,
         "an alias is read with tex1Dfetch, so it has no filter and no "
         "normalized coordinates");
  }
}

}  // namespace

std::shared_ptr<Texture> Texture::create(const SharedBuffer& source,
                                         const kp_texture_options& options) {
  require_flags(options.flags, KP_TEXTURE_NORMALIZED | KP_TEXTURE_SCALED | KP_TEXTURE_ALIAS,
                "a texture");
  const bool alias = (options.flags & KP_TEXTURE_ALIAS) != 0;
  kp_cpu_texture layout{};
  read_sizes(read_format(*source, options.channels, layout), alias, layout);
  read_sampling(options, layout);
  if (alias && reinterpret_cast<uintptr_t>(source->address) % alias_alignment != 0) {
    fail(KP_ARGUMENT_ERROR, "an alias needs a buffer that starts at a multiple of {} bytes",
         alias_alignment);
  }
  if (alias) layout.texels = source->address;
  auto texture = std::make_shared<Texture>(*source, layout);
  if (!alias) texture->write(source);
  return texture;
}

Texture::Texture(const Buffer& source, const kp_cpu_texture& layout)
    : Region(source),
      type_(source.type()),
      shape_(source.shape()),
      layout_(layout),
      read_only_(layout.rank == 0 && source.is_read_only()) {
  if (layout.rank == 0) {
    sampler_ = source.device().create_sampler(layout);
    return;
  }
  storage = std::make_shared<Storage>(source.device(), layout, sampler_);
  address = sampler_->texels;
  if (sampler_->is_array) size = 1;  // it has no addresses, so its handle stands for them
}

Texture::~Texture() {
  storage->after_uses([sampler = std::move(sampler_)] {});
}

Transfer Texture::transfer_from(const Buffer& buffer) const {
  if (&buffer.type() != &type_ || buffer.size != size_in_bytes(layout_)) {
    fail(KP_ARGUMENT_ERROR, "the texture needs a buffer of {} {} elements, got {} {} elements",
         size_in_bytes(layout_) / type_.size, type_.name, buffer.length(), buffer.type().name);
  }
  const size_t texel = size_t{layout_.channel_size} * layout_.channels;
  Transfer transfer{{address, &storage->device()},
                    side_of(buffer),
                    texel * layout_.size[0],
                    layout_.size[1],
                    layout_.size[2]};
  transfer.to.pitch = transfer.from.pitch = transfer.width;
  transfer.to.rows = transfer.from.rows = transfer.rows;
  transfer.to.is_array = sampler_->is_array;
  return transfer;
}

void Texture::write(const SharedBuffer& source) const {
  if (read_only_) fail(KP_ARGUMENT_ERROR, "the texture's buffer is read-only");
  queue_transfer(shared_from_this(), source, transfer_from(*source));
}

void Texture::read(const SharedBuffer& destination) const {
  destination->require_writable();
  Transfer transfer = transfer_from(*destination);
  std::swap(transfer.to, transfer.from);
  queue_transfer(destination, shared_from_this(), transfer);
}

}  // namespace kp
