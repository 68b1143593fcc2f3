// The video instructions, which work on the bytes and half-words of a register.
//
// Today's GPUs lack the scalar ones, and ptxas expands them to code that departs from the PTX
// manual in the ways that are noted here. These follow ptxas.

#include <algorithm>

#include "backends/cpu/engine/arithmetic/lowerings.hpp"

namespace kp::engine::arithmetic {
namespace {

// clang-format off
enum class Video : uint8_t {
  add, sub, absdiff, min, max, avrg, shl, shr, mad, eq, ne, lt, le, gt, ge
};
// clang-format on
enum class Secondary : uint8_t { add, min, max, none };

constexpr bool is_shift(Video operation) {
  return operation == Video::shl || operation == Video::shr;
}

/// All that an instruction's modifiers and selectors say. It reaches a step as a constant.
struct VideoMode {
  Video operation : 4;
  Secondary secondary : 2;
  bool saturates : 1;
  bool d_signed : 1;
  bool a_signed : 1;
  bool b_signed : 1;
  bool wraps : 1;
  bool negates_product : 1;
  bool negates_c : 1;
  bool plus_one : 1;
  uint8_t parts;  ///< 2 or 4 of a SIMD instruction; or the scale of `vmad`
  /// Of a scalar instruction, a Field. Of a SIMD one, `d` has a bit for each part that counts, and
  /// `a` and `b` have 4 bits for each, which choose its source.
  uint8_t d;
  uint16_t a;
  uint16_t b;
};

/// Some bits of a word, as its first byte plus 4 times its number of bytes.
struct Field {
  [[nodiscard]] uint32_t start() const { return 8 * (code & 3); }
  [[nodiscard]] uint32_t bits() const { return 8 * (code >> 2); }
  uint32_t code;
};

int64_t part_of(uint64_t source, uint32_t start, uint32_t bits, bool is_signed) {
  const uint64_t top = source << (64 - start - bits);
  return is_signed ? static_cast<int64_t>(top) >> (64 - bits)
                   : static_cast<int64_t>(top >> (64 - bits));
}

int64_t part_of(uint32_t source, Field field, bool is_signed) {
  return part_of(source, field.start(), field.bits(), is_signed);
}

int64_t clamped_to(int64_t value, uint32_t bits, bool is_signed) {
  const int64_t least = is_signed ? -(int64_t{1} << (bits - 1)) : 0;
  return std::clamp(value, least, least + (int64_t{1} << bits) - 1);
}

uint32_t merged(uint32_t into, int64_t value, uint32_t start, uint32_t bits) {
  const uint32_t mask = UINT32_MAX >> (32 - bits) << start;
  return (into & ~mask) | (static_cast<uint32_t>(value) << start & mask);
}

int64_t primary(const VideoMode& mode, int64_t a, int64_t b) {
  const int64_t count = mode.wraps ? b & 31 : std::clamp<int64_t>(b, 0, 32);
  switch (mode.operation) {
    case Video::add: return a + b;
    case Video::sub: return a - b;
    case Video::absdiff: return std::abs(a - b);
    case Video::min: return std::min(a, b);
    case Video::max: return std::max(a, b);
    case Video::avrg: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Video::shl: return a << count;
    case Video::shr: return a >> count;
    case Video::eq: return a == b;
    case Video::ne: return a != b;
    case Video::lt: return a < b;
    case Video::le: return a <= b;
    case Video::gt: return a > b;
    default: return a >= b;
  }
}

int64_t saturated_scalar(const VideoMode& mode, int64_t value) {
  // A shift is saturated as a word of 34 bits, whatever part of `d` it goes to.
  if (is_shift(mode.operation)) {
    const int64_t kept = part_of(static_cast<uint64_t>(value), 0, 34, true);
    return static_cast<int32_t>(clamped_to(kept, 32, mode.d_signed));
  }
  // In a byte or a half-word, a negative number counts as too large.
  const uint32_t bits = Field{mode.d}.bits();
  if (bits < 32) return clamped_to(value < 0 ? INT64_MAX : value, bits, mode.d_signed);
  // An unsigned word has no upper limit.
  return mode.d_signed ? clamped_to(value, 32, true) : std::max<int64_t>(value, 0);
}

uint32_t scalar_video(uint32_t a, uint32_t b, uint32_t c, uint64_t packed) {
  const auto mode = std::bit_cast<VideoMode>(packed);
  int64_t result =
      primary(mode, part_of(a, {mode.a}, mode.a_signed), part_of(b, {mode.b}, mode.b_signed));
  if (mode.saturates) result = saturated_scalar(mode, result);
  // A sum or a difference is cut to a signed word, whatever its type.
  if (mode.operation <= Video::sub) result = static_cast<int32_t>(result);
  if (mode.secondary == Secondary::add) return static_cast<uint32_t>(result) + c;
  if (mode.secondary != Secondary::none) {
    const bool is_less =
        mode.d_signed ? result < static_cast<int32_t>(c) : static_cast<uint64_t>(result) < c;
    return is_less == (mode.secondary == Secondary::min) ? static_cast<uint32_t>(result) : c;
  }
  // `.h1` gets the upper half of the result.
  const Field d{mode.d};
  return merged(c, d.bits() == 16 ? result >> d.start() : result, d.start(), d.bits());
}

/// Every whole word counts as signed here, and the sum has 64 bits.
uint32_t video_multiply_add(uint32_t a, uint32_t b, uint32_t c, uint64_t packed) {
  const auto mode = std::bit_cast<VideoMode>(packed);
  const bool is_signed = mode.a_signed || mode.b_signed || mode.negates_product || mode.negates_c;
  const int64_t product = int64_t{static_cast<int32_t>(part_of(a, {mode.a}, mode.a_signed))} *
                          static_cast<int32_t>(part_of(b, {mode.b}, mode.b_signed));
  const int64_t addend = static_cast<int32_t>(c);
  const int64_t sum = (mode.negates_product ? -product : product) +
                      (mode.negates_c ? -addend : addend) + (mode.plus_one ? 1 : 0);
  const int64_t scaled =
      part_of(static_cast<uint64_t>(sum), mode.parts, 64U - mode.parts, is_signed);
  return static_cast<uint32_t>(mode.saturates ? clamped_to(scaled, 32, is_signed) : scaled);
}

uint32_t simd_video(uint32_t a, uint32_t b, uint32_t c, uint64_t packed) {
  const auto mode = std::bit_cast<VideoMode>(packed);
  const uint64_t both = uint64_t{b} << 32 | a;
  const uint32_t bits = 32U / mode.parts;
  for (uint32_t part = 0; part < mode.parts; ++part) {
    if ((mode.d >> part & 1) == 0) continue;
    const auto source = [&](uint32_t selectors, bool is_signed) {
      return part_of(both, bits * (selectors >> (4 * part) & 7), bits, is_signed);
    };
    int64_t result = primary(mode, source(mode.a, mode.a_signed), source(mode.b, mode.b_signed));
    if (mode.saturates) result = clamped_to(result, bits, mode.d_signed);
    c = mode.secondary == Secondary::add ? c + static_cast<uint32_t>(result)
                                         : merged(c, result, bits * part, bits);
  }
  return c;
}

/// The digits of a selector such as `b3210`, 4 bits each. `parts` says how many a word has.
uint16_t digits_of(std::string_view selector, uint32_t parts, uint32_t limit) {
  require(selector.size() >= 2 && selector.size() <= parts + 1);
  require(selector[0] == (parts == 4 ? 'b' : 'h'));
  uint32_t digits = 0;
  for (const char digit : selector.substr(1)) {
    const auto number = static_cast<uint32_t>(digit - '0');
    require(number < limit);
    digits = digits << 4 | number;
  }
  return static_cast<uint16_t>(digits);
}

uint8_t field_code(std::string_view selector) {
  if (selector.empty()) return 4 * 4;
  require(selector.size() == 2);
  const uint32_t bytes = selector[0] == 'b' ? 1 : 2;
  return static_cast<uint8_t>(4 * bytes + bytes * digits_of(selector, 4 / bytes, 4 / bytes));
}

uint16_t sources_of(std::string_view selector, uint32_t parts, uint16_t usual) {
  if (selector.empty()) return usual;
  require(selector.size() == parts + 1);
  return digits_of(selector, parts, 2 * parts);
}

uint8_t mask_of(std::string_view selector, uint32_t parts) {
  if (selector.empty()) return 0xf;
  const uint32_t digits = digits_of(selector, parts, parts);
  uint32_t mask = 0;
  for (size_t index = 0; index + 1 < selector.size(); ++index)
    mask |= 1U << (digits >> (4 * index) & 3);
  return static_cast<uint8_t>(mask);
}

/// `Video::eq` stands for `vset`, whose comparison is a modifier.
VideoMode take_video_mode(Form& form, Video operation) {
  VideoMode mode{};
  mode.operation = operation;
  if (operation == Video::eq) {
    const size_t index = required(form.take_one_of({"eq", "ne", "lt", "le", "gt", "ge"}));
    mode.operation = static_cast<Video>(static_cast<size_t>(Video::eq) + index);
  } else {
    mode.d_signed = ptx::is_signed(take_word(form));
    mode.saturates = form.take("sat");
  }
  mode.a_signed = ptx::is_signed(take_word(form));
  mode.b_signed = ptx::is_signed(take_word(form));
  if (operation == Video::eq) mode.d_signed = mode.a_signed;
  mode.secondary = Secondary::none;
  return mode;
}

void give_video(const Form& form, Builder& builder, const Elementwise& operation,
                const VideoMode& mode) {
  const auto whole = [&](size_t index) {
    ptx::Operand operand = form[index];
    operand.selector = {};
    operand.negated = false;
    return operand;
  };
  const auto input = [&](size_t index) { return builder.input(whole(index), Type::b32); };
  require(form.operand_count() <= 4);
  builder.compute(operation, builder.output(whole(0)),
                  {input(1), input(2), form.operand_count() == 4 ? input(3) : builder.constant(0),
                   builder.constant(std::bit_cast<uint64_t>(mode))});
}

template <Video Operation>
void lower_scalar_video(Form& form, Builder& builder) {
  VideoMode mode = take_video_mode(form, Operation);
  mode.d = field_code(form[0].selector);
  mode.a = field_code(form[1].selector);
  mode.b = field_code(form[2].selector);
  if (Operation == Video::mad) {
    constexpr std::array<uint8_t, 3> scales{7, 15, 0};
    mode.parts = scales[form.take_one_of({"shr7", "shr15"}).value_or(2)];
    mode.plus_one = form.take("po");
    mode.negates_product = form[1].negated != form[2].negated;
    mode.negates_c = form[3].negated;
    return give_video(form, builder, lane_by_lane<video_multiply_add>, mode);
  }
  if (is_shift(Operation)) mode.wraps = required(form.take_one_of({"clamp", "wrap"})) == 1;
  mode.secondary = static_cast<Secondary>(form.take_one_of({"add", "min", "max"}).value_or(3));
  give_video(form, builder, lane_by_lane<scalar_video>, mode);
}

template <Video Operation>
void lower_simd_video(Form& form, Builder& builder) {
  VideoMode mode = take_video_mode(form, Operation);
  mode.parts = form.name().ends_with('4') ? 4 : 2;
  mode.d = mask_of(form[0].selector, mode.parts);
  mode.a = sources_of(form[1].selector, mode.parts, 0x3210);
  mode.b = sources_of(form[2].selector, mode.parts, mode.parts == 4 ? 0x7654 : 0x32);
  if (form.take("add")) mode.secondary = Secondary::add;
  give_video(form, builder, lane_by_lane<simd_video>, mode);
}

constexpr auto video_table = std::to_array<NamedLowering>({
    {"vadd", lower_scalar_video<Video::add>},
    {"vsub", lower_scalar_video<Video::sub>},
    {"vabsdiff", lower_scalar_video<Video::absdiff>},
    {"vmin", lower_scalar_video<Video::min>},
    {"vmax", lower_scalar_video<Video::max>},
    {"vshl", lower_scalar_video<Video::shl>},
    {"vshr", lower_scalar_video<Video::shr>},
    {"vmad", lower_scalar_video<Video::mad>},
    {"vset", lower_scalar_video<Video::eq>},
    {"vadd2", lower_simd_video<Video::add>},
    {"vadd4", lower_simd_video<Video::add>},
    {"vsub2", lower_simd_video<Video::sub>},
    {"vsub4", lower_simd_video<Video::sub>},
    {"vabsdiff2", lower_simd_video<Video::absdiff>},
    {"vabsdiff4", lower_simd_video<Video::absdiff>},
    {"vmin2", lower_simd_video<Video::min>},
    {"vmin4", lower_simd_video<Video::min>},
    {"vmax2", lower_simd_video<Video::max>},
    {"vmax4", lower_simd_video<Video::max>},
    {"vavrg2", lower_simd_video<Video::avrg>},
    {"vavrg4", lower_simd_video<Video::avrg>},
    {"vset2", lower_simd_video<Video::eq>},
    {"vset4", lower_simd_video<Video::eq>},
});

}  // namespace

std::span<const NamedLowering> video_lowerings() { return video_table; }

}  // namespace kp::engine::arithmetic
