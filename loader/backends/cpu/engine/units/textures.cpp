// tex and tld4.
#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/units/cubemap.hpp"
#include "backends/cpu/engine/units/image_operand.hpp"
#include "backends/cpu/engine/units/instructions.hpp"
#include "backends/cpu/engine/units/sampler.hpp"

namespace kp::engine::units {
namespace {

using ptx::Type;
using Triple = std::array<float, 3>;

template <class T>
PerLane<T> words_of(const Warp::Lanes& lanes) {
  return per_lane(
      [&](size_t lane) { return std::bit_cast<T>(static_cast<uint32_t>(lanes[lane])); });
}

/// A GPU's estimate, which needs no square root.
float rough_length(Triple vector) {
  for (float& part : vector) part = std::isnan(part) ? 0 : std::abs(part);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * (11.0F / 32) + vector[0] / 4;
}

/// The level, in 256ths, at which the steps to the next pixels in x and y are one texel long.
int32_t level_for(const Triple& x, const Triple& y) {
  const float diagonal = std::max(rough_length({x[0] + y[0], x[1] + y[1], x[2] + y[2]}),
                                  rough_length({x[0] - y[0], x[1] - y[1], x[2] - y[2]}));
  const float longest = std::max({rough_length(x), rough_length(y), diagonal * (11.0F / 16)});
  constexpr uint32_t eight_bits = 0xffff8000;
  return in_256ths(std::log2(float_of(bits_of(longest) & eight_bits)) + 0.5F / whole_weight);
}

/// A `tex` or `tld4` instruction.
class TextureRead {
 public:
  /// `gathered` is the channel of a `tld4`.
  static void lower(Form& form, Builder& builder, std::optional<size_t> gathered) {
    std::vector<Value> inputs;
    const TextureRead read(form, builder, gathered, inputs);
    const bool asks_residency = form[0].kind == ptx::Operand::Kind::pair;
    std::vector<Value> outputs =
        outputs_of(builder, asks_residency ? form[0].parts.at(0) : form[0]);
    if (outputs.size() != form.take_vector() ||
        outputs.size() != (read.result_ == Type::f16x2 ? 2 : 4))
      throw Unsupported();
    builder.each_warp(read, std::move(outputs), std::move(inputs));
    if (asks_residency) builder.move(builder.output(form[0].parts.at(1)), builder.constant(1));
  }

  void operator()(Warp& warp) const {
    for (uint32_t left = warp.active; left != 0;) {
      const auto first = static_cast<uint32_t>(std::countr_zero(left));
      const uint64_t handle = warp.in[0][first];
      const uint32_t lanes =
          left & with_simd([&] {
            return lanes_where([&](size_t lane) { return warp.in[0][lane] == handle; });
          });
      const TextureObject& texture = texture_object(warp, first, handle);
      check(warp, first, texture);
      Texels results;
      read(warp, lanes, texture, results);
      with_simd([&] { give(warp, lanes, results); });
      left &= ~lanes;
    }
  }

 private:
  enum class Levels : uint8_t { base, level, grad };

  TextureRead(Form& form, Builder& builder, std::optional<size_t> gathered,
              std::vector<Value>& inputs)
      : gathered_(gathered),
        levels_(static_cast<Levels>(form.take_one_of({"base", "level", "grad"}).value_or(0))),
        result_(form.take_type()),
        coordinate_(form.take_type()),
        image_(form, builder, form[1], coordinate_, inputs) {
    if (coordinate_ != Type::f32 &&
        (coordinate_ != Type::s32 || image_.is_cubemap() || levels_ != Levels::base || gathered))
      throw Unsupported();
    size_t next = 2;
    const auto add_vector = [&](Type type) {
      const size_t first = inputs.size();
      if (add_inputs(inputs, builder, form[next++], type) < image_.rank()) throw Unsupported();
      inputs.resize(first + image_.rank());
    };
    level_input_ = inputs.size();
    if (levels_ == Levels::level) inputs.push_back(builder.input(form[next++], Type::f32));
    for (int i = 0; i < (levels_ == Levels::grad ? 2 : 0); ++i) add_vector(Type::f32);
    if (next < form.operand_count() && form[next].kind == ptx::Operand::Kind::vector) {
      offset_input_ = inputs.size();
      add_vector(Type::s32);
    }
    if (next < form.operand_count()) throw Unsupported();  // a depth to compare with
  }

  void check(const Warp& warp, uint32_t lane, const TextureObject& texture) const {
    const bool fetches = coordinate_ == Type::s32 && image_.rank() == 1 && !image_.is_layered();
    if (fetches != (texture.image.geometry == Image::Geometry::buffer)) {
      warp.fault(lane, Fault::Kind::trap,
                 "tex1Dfetch is for a texture that is an alias of a buffer, and nothing else is");
    }
    if (!fetches) image_.check(warp, lane, texture.image.geometry);
    if (ptx::is_float(result_) != texture.gives_floats()) {
      warp.fault(lane, Fault::Kind::trap,
                 "it reads floats from a texture of integers, or integers from one of floats");
    }
  }

  void read(const Warp& warp, uint32_t lanes, const TextureObject& texture, Texels& results) const {
    const Sampler sampler(warp, lanes, texture);
    if (coordinate_ == Type::s32)
      return sampler.fetch(with_simd([&] { return indices(warp); }), results);
    Points points = with_simd([&] { return points_of(warp, texture); });
    if (levels_ != Levels::base && texture.image.levels.size() > 1)
      set_levels(warp, texture, points);
    if (image_.is_cubemap()) move_to_faces(points);
    if (gathered_) return sampler.gather(points, static_cast<uint32_t>(*gathered_), results);
    sampler.sample(points, results);
  }

  /// Only the low four bits of an offset count, or six in a gather.
  [[nodiscard]] PerLane<int32_t> offsets(const Warp& warp, size_t axis) const {
    if (offset_input_ == 0) return {};
    const auto given = words_of<int32_t>(warp.in[offset_input_ + axis]);
    return per_lane(
        [&, spare = gathered_ ? 26 : 28](size_t lane) { return given[lane] << spare >> spare; });
  }

  [[nodiscard]] std::array<PerLane<int32_t>, 3> indices(const Warp& warp) const {
    std::array<PerLane<int32_t>, 3> all{};
    for (size_t axis = 0; axis < image_.rank(); ++axis) {
      const PerLane<int32_t> moves = offsets(warp, axis);
      set_lanes(all[axis], [&, &given = warp.in[image_.coordinate(axis)]](size_t lane) {
        return static_cast<int32_t>(given[lane] + static_cast<uint32_t>(moves[lane]));
      });
    }
    if (image_.is_layered()) all[2] = words_of<int32_t>(warp.in[ImageOperand::layer]);
    return all;
  }

  [[nodiscard]] Points points_of(const Warp& warp, const TextureObject& texture) const {
    Points points;
    for (size_t axis = 0; axis < image_.rank(); ++axis) {
      set_lanes(points.coordinates[axis], [&given = warp.in[image_.coordinate(axis)]](size_t lane) {
        return float_of(static_cast<uint32_t>(given[lane]));
      });
      if (offset_input_ != 0) points.offsets[axis] = offsets(warp, axis);
    }
    if (!image_.is_layered()) return points;
    const uint32_t each = image_.is_cubemap() ? 6 : 1;
    const uint32_t last = texture.image.levels[0].size[2] / each - 1;
    const auto layers = words_of<uint32_t>(warp.in[ImageOperand::layer]);
    set_lanes(points.slice, [&](size_t lane) {
      return static_cast<int32_t>(std::min(layers[lane], last) * each);
    });
    return points;
  }

  static Triple point_of(const Points& points, size_t lane) {
    const auto& [x, y, z] = points.coordinates;
    return {flushed(x[lane]), flushed(y[lane]), flushed(z[lane])};
  }

  /// The gradient whose first part is that input, in texels.
  [[nodiscard]] Triple gradient(const Warp& warp, size_t lane, size_t input, const Triple& point,
                                const Image::Level& base) const {
    Triple step{};
    for (size_t axis = 0; axis < image_.rank(); ++axis)
      step[axis] = float_of(static_cast<uint32_t>(warp.in[input + axis][lane]));
    if (image_.is_cubemap()) {
      const Face face = Face::met_by(point);
      const Triple from = face.point(point);
      const Triple to = face.point({point[0] + step[0], point[1] + step[1], point[2] + step[2]});
      step = {to[0] - from[0], to[1] - from[1], 0};
    }
    for (size_t axis = 0; axis < 3; ++axis) step[axis] *= static_cast<float>(base.size[axis]);
    return step;
  }

  void set_levels(const Warp& warp, const TextureObject& texture, Points& points) const {
    const Image::Level& base = texture.image.levels[0];
    warp.each_lane([&, bias = in_256ths(texture.sampling.level_bias)](uint32_t lane) {
      if (levels_ == Levels::level) {
        const auto bits = static_cast<uint32_t>(warp.in[level_input_][lane]);
        points.level[lane] = in_256ths(float_of(bits)) + bias;
        return;
      }
      const Triple point = point_of(points, lane);
      points.level[lane] =
          bias + level_for(gradient(warp, lane, level_input_, point, base),
                           gradient(warp, lane, level_input_ + image_.rank(), point, base));
    });
  }

  static void move_to_faces(Points& points) {
    for (size_t lane = 0; lane < warp_size; ++lane) {
      const Triple direction = point_of(points, lane);
      const Face face = Face::met_by(direction);
      const Triple point = face.point(direction);
      for (size_t axis = 0; axis < 3; ++axis) points.coordinates[axis][lane] = point[axis];
      points.slice[lane] += face.index();
    }
  }

  void give(Warp& warp, uint32_t lanes, Texels& results) const {
    if (result_ == Type::f16 || result_ == Type::f16x2) {
      for (PerLane<uint32_t>& words : results)
        set_lanes(words,
                  [&](size_t lane) -> uint32_t { return float_to_half(float_of(words[lane])); });
    }
    for (size_t i = 0; i < warp.out.size(); ++i) {
      if (result_ == Type::f16x2) {
        set_lanes(results[i], [&](size_t lane) {
          return results[2 * i][lane] | results[2 * i + 1][lane] << 16;
        });
      }
      if (lanes == warp.active) {
        set_lanes(warp.out[i], [&](size_t lane) -> uint64_t { return results[i][lane]; });
      } else {
        copy_lanes(results[i], lanes, warp.out[i]);
      }
    }
  }

  std::optional<size_t> gathered_;
  Levels levels_;
  Type result_;
  Type coordinate_;
  ImageOperand image_;
  size_t level_input_ = 0;   ///< the first of a level or of two gradients
  size_t offset_input_ = 0;  ///< the first; or 0 if it has no offsets
};

}  // namespace

void lower_tex(Form& form, Builder& builder) { TextureRead::lower(form, builder, std::nullopt); }

void lower_tld4(Form& form, Builder& builder) {
  const auto channel = form.take_one_of({"r", "g", "b", "a"});
  if (!channel) throw Unsupported();
  TextureRead::lower(form, builder, channel);
}

}  // namespace kp::engine::units
