// suld, sust and sured.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/engine/units/image_operand.hpp"
#include "backends/cpu/engine/units/instructions.hpp"
#include "backends/cpu/engine/units/texels.hpp"

namespace kp::engine::units {
namespace {

/// Finds the bytes that a surface instruction names.
class SurfaceAccess {
 public:
  SurfaceAccess(Form& form, Builder& builder, const ptx::Operand& operand,
                std::vector<Value>& inputs)
      : image_(form, builder, operand, ptx::Type::s32, inputs),
        outside_(static_cast<Outside>(form.take_one_of({"trap", "clamp", "zero"}).value_or(0))),
        is_formatted_(form.take_one_of({"b", "p"}) == 1) {
    if (image_.is_cubemap()) throw Unsupported();
    form.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  }

  /// Whether x counts texels, and not bytes.
  [[nodiscard]] bool is_formatted() const { return is_formatted_; }

  /// Calls `visit` with each lane, its image and its bytes, unless the access is to be left out.
  /// A `size` of 0 stands for a whole texel.
  template <class Visit>
  void each(const Warp& warp, uint32_t size, bool writes, Visit visit) const {
    const TextureObject* surface = nullptr;
    uint64_t handle = 0;
    warp.each_lane([&](uint32_t lane) {
      if (!surface || warp.in[0][lane] != handle) {
        handle = warp.in[0][lane];
        surface = &texture_object(warp, lane, handle);
        // A cubemap's faces are written as layers.
        image_.check(
            warp, lane,
            surface->is_cubemap() ? Image::Geometry::layered_plane : surface->image.geometry);
      }
      std::byte* bytes =
          find(warp, lane, *surface, size == 0 ? surface->texel_size() : size, writes);
      if (bytes) visit(lane, surface->image, bytes);
    });
  }

 private:
  enum class Outside : uint8_t { trap, clamp, zero };

  [[nodiscard]] std::byte* find(const Warp& warp, uint32_t lane, const TextureObject& surface,
                                uint32_t size, bool writes) const {
    const Image::Level& level = surface.image.levels[0];
    const auto coordinate = [&](size_t axis) -> int64_t {
      return axis < image_.rank() ? static_cast<int32_t>(warp.in[image_.coordinate(axis)][lane])
                                  : 0;
    };
    std::array at{coordinate(0), coordinate(1), coordinate(2)};
    if (image_.is_layered()) at[2] = static_cast<uint16_t>(warp.in[ImageOperand::layer][lane]);
    if (is_formatted_) at[0] *= size;
    if ((at[0] & (size - 1)) != 0) {
      warp.fault(lane, Fault::Kind::misaligned_address,
                 "the x of a surface is in bytes, and must be a multiple of the type's size");
    }
    const int64_t row = int64_t{level.size[0]} * surface.texel_size();
    const std::array<int64_t, 3> last{(row - size) & -int64_t{size}, level.size[1] - 1,
                                      level.size[2] - 1};
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; ++axis) {
      if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
      if (outside_ == Outside::trap) {
        warp.fault(lane, Fault::Kind::illegal_address,
                   fmt::format("it goes outside a surface of {} bytes by {} by {}, at ({}, {}, {})",
                               row, level.size[1], level.size[2], at[0], at[1], at[2]));
      }
      if (outside_ == Outside::zero || last[axis] < 0) return nullptr;
      at[axis] = at[axis] < 0 ? 0 : last[axis];
    }
    return surface.bytes_at(warp, lane, level, static_cast<size_t>(at[0]),
                            static_cast<size_t>(at[1]), static_cast<size_t>(at[2]), size, writes);
  }

  ImageOperand image_;
  Outside outside_;
  bool is_formatted_;
};

/// The size of each of the `count` elements that an instruction moves.
uint32_t take_element_size(Form& form, size_t count) {
  const uint32_t size = ptx::size_of(form.take_type());
  if (form.take_vector() != count || size == 0 || size > 8) throw Unsupported();
  return size;
}

/// The usual size needs no call.
void copy_element(void* to, const void* from, uint32_t size) {
  size == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, size);
}

enum class Reduction : uint8_t { add, min, max, bit_and, bit_or };

template <class T>
void reduce_at(std::byte* bytes, Reduction reduction, bool is_signed, uint64_t operand) {
  const auto value = static_cast<T>(operand);
  const T sign = is_signed ? T{1} << (8 * sizeof(T) - 1) : 0;
  const auto combined = [&](T old) -> T {
    switch (reduction) {
      case Reduction::add: return old + value;
      case Reduction::min: return std::min(old ^ sign, value ^ sign) ^ sign;
      case Reduction::max: return std::max(old ^ sign, value ^ sign) ^ sign;
      case Reduction::bit_and: return old & value;
      default: return old | value;
    }
  };
  const std::atomic_ref<T> cell(*reinterpret_cast<T*>(bytes));
  T old = cell.load();
  while (!cell.compare_exchange_weak(old, combined(old))) {
  }
}

}  // namespace

void lower_suld(Form& form, Builder& builder) {
  std::vector<Value> inputs;
  const SurfaceAccess access(form, builder, form[1], inputs);
  if (access.is_formatted()) throw Unsupported();
  std::vector<Value> outputs = outputs_of(builder, form[0]);
  const uint32_t size = take_element_size(form, outputs.size());
  const auto load = [=](Warp& warp) {
    for (Warp::Lanes& lanes : warp.out) lanes.fill(0);
    access.each(warp, size * static_cast<uint32_t>(warp.out.size()), false,
                [&](uint32_t lane, const Image& /*image*/, const std::byte* bytes) {
                  for (size_t i = 0; i < warp.out.size(); ++i)
                    copy_element(&warp.out[i][lane], bytes + i * size, size);
                });
  };
  builder.each_warp(load, std::move(outputs), std::move(inputs));
}

void lower_sust(Form& form, Builder& builder) {
  std::vector<Value> inputs;
  const SurfaceAccess access(form, builder, form[0], inputs);
  const size_t first = inputs.size();
  const size_t count = add_inputs(inputs, builder, form[1], form.last_type());
  const uint32_t size = take_element_size(form, count);
  const auto store_bytes = [=](Warp& warp) {
    access.each(warp, size * static_cast<uint32_t>(count), true,
                [&](uint32_t lane, const Image& /*image*/, std::byte* bytes) {
                  for (size_t i = 0; i < count; ++i)
                    copy_element(bytes + i * size, &warp.in[first + i][lane], size);
                });
  };
  const auto store_texel = [=](Warp& warp) {
    access.each(warp, 0, true, [&](uint32_t lane, const Image& image, std::byte* bytes) {
      for (size_t i = 0; i < image.channels; ++i) {
        const uint32_t value =
            i < count ? stored_channel(image, static_cast<uint32_t>(warp.in[first + i][lane])) : 0;
        std::memcpy(bytes + i * image.channel_size, &value, image.channel_size);
      }
    });
  };
  builder.each_warp(access.is_formatted() ? WarpFunction(store_texel) : store_bytes, {},
                    std::move(inputs));
}

void lower_sured(Form& form, Builder& builder) {
  std::vector<Value> inputs;
  const SurfaceAccess access(form, builder, form[0], inputs);
  const auto index = form.take_one_of({"add", "min", "max", "and", "or"});
  const ptx::Type type = form.take_type();
  const uint32_t size = ptx::size_of(type);
  if (!index || (size != 4 && size != 8)) throw Unsupported();
  inputs.push_back(builder.input(form[1], type));
  const auto reduce = [=, reduction = static_cast<Reduction>(*index)](Warp& warp) {
    access.each(warp, size, true, [&](uint32_t lane, const Image& image, std::byte* bytes) {
      const bool is_signed =
          access.is_formatted() ? image.kind == KP_TYPE_SIGNED : ptx::is_signed(type);
      const auto apply = size == 4 ? reduce_at<uint32_t> : reduce_at<uint64_t>;
      apply(bytes, reduction, is_signed, warp.in.back()[lane]);
    });
  };
  builder.each_warp(reduce, {}, std::move(inputs));
}

}  // namespace kp::engine::units
