// How tags follow values through the steps that compute.
#include "backends/cpu/engine/check/checker.hpp"

namespace kp::engine {
namespace {

using RuleKind = TagRule::Kind;

/// One thread's inputs.
struct Tagged {
  std::array<Tag, 4> tags{};
  std::array<uint64_t, 4> values{};
};

uint64_t bits_of_bytes(uint32_t bytes) {
  uint64_t bits = 0;
  each_bit(bytes, [&](uint32_t byte) { bits |= uint64_t{0xFF} << (8 * byte); });
  return bits;
}

/// A byte with some sound bits counts as sound, so that setting a bit-field initialises its bytes.
/// A small number that is all poison does not.
uint32_t bytes_of_bits(uint64_t bits) {
  if (bits < 0xFF && std::has_single_bit(bits + 1)) return bits & 1U;
  uint32_t bytes = 0;
  for (uint32_t byte = 0; byte < 8; ++byte)
    bytes |= static_cast<uint32_t>(((bits >> (8 * byte)) & 0xFFU) == 0xFF) << byte;
  return bytes;
}

/// The bits of the result that change with the poisoned bytes of an input.
uint64_t affected_bits(const Elementwise& operation, Tagged in, size_t index) {
  const auto result = [&] {
    const uint64_t bits = operation.one(in.values[0], in.values[1], in.values[2], in.values[3]);
    return operation.result == Width::wide ? bits : static_cast<uint32_t>(bits);
  };
  const uint64_t bits = operation.inputs[index] == Width::predicate
                            ? 1
                            : bits_of_bytes(tags::bytes_of(in.tags[index]));
  in.values[index] &= ~bits;
  const uint64_t with_zeros = result();
  in.values[index] |= bits;
  return with_zeros ^ result();
}

Tag poison_of_bits(const TagRule& rule, const Tagged& in, Tag poison) {
  uint64_t bits = 0;
  bool is_computed = false;
  for (size_t i = 0; i < rule.inputs; ++i) {
    if (!tags::is_poison(in.tags[i])) continue;
    Tagged trial = in;
    // What the other operand happens to hold must not hide this one's bits.
    if (rule.kind == RuleKind::masks || rule.kind == RuleKind::merges) {
      const uint64_t other = bits_of_bytes(tags::bytes_of(in.tags[1 - i]));
      const uint64_t known = in.values[1 - i] & ~other;
      trial.values[1 - i] = rule.kind == RuleKind::masks ? known | other : known;
      if (rule.kind == RuleKind::merges && rule.operation->result != Width::predicate) {
        is_computed |= (known & bits_of_bytes(tags::bytes_of(in.tags[i]))) != 0;
        if (tags::bytes_of(in.tags[i]) == tags::first_bytes(rule.size)) trial.values[1 - i] = 0;
      }
    }
    const uint64_t own = affected_bits(*rule.operation, trial, i);
    if (own != 0 && bits == 0) poison = in.tags[i];
    bits |= own;
  }
  if (rule.kind == RuleKind::converts)
    return bits != 0 ? tags::computed_from(poison, rule.size) : 0;
  return tags::with_bytes(poison | (is_computed ? tags::computed_bit : 0),
                          bytes_of_bits(bits) & tags::first_bytes(rule.size));
}

Tag poison_after(const TagRule& rule, const Tagged& in, Tag poison) {
  const uint32_t bytes = tags::bytes_of(poison);
  const uint32_t kept = tags::first_bytes(rule.size);
  switch (rule.kind) {
    case RuleKind::copies: return tags::with_bytes(poison, bytes & kept);
    case RuleKind::extends_sign:
      return tags::with_bytes(poison, (bytes & 8U) != 0 ? bytes | 0xF0 : bytes);
    case RuleKind::shifts: return tags::with_bytes(poison, bytes << (rule.shift / 8U) & kept);
    case RuleKind::by_halves: {
      uint32_t all = 0;
      for (const Tag tag : in.tags) all |= tags::bytes_of(tag);
      return tags::with_bytes(poison | tags::computed_bit,
                              ((all & 3U) != 0 ? 3U : 0U) | ((all & 12U) != 0 ? 12U : 0U));
    }
    case RuleKind::moves_bits:
    case RuleKind::masks:
    case RuleKind::merges:
    case RuleKind::converts: return poison_of_bits(rule, in, poison);
    default: return tags::computed_from(poison, rule.size);
  }
}

Tag origin_of_sum(Tag a, Tag b) {
  if (a == 0 || b == 0) return a | b;
  return (a ^ b) == tags::negated_bit ? 0 : tags::mixed;
}

Tag origin_after(const TagRule& rule, const Tagged& in) {
  const Tag first = in.tags[0];
  switch (rule.kind) {
    case RuleKind::adds:
    case RuleKind::merges: return origin_of_sum(first, in.tags[1]);
    case RuleKind::negates:
      return first == 0 || first == tags::mixed ? first : first ^ tags::negated_bit;
    case RuleKind::masks: {
      // A mask with its top bit set aligns a pointer, and any other takes an offset from it.
      const bool aligns = ((in.values[first != 0 ? 1 : 0] >> (8U * rule.size - 1)) & 1U) != 0;
      return aligns ? origin_of_sum(first, in.tags[1]) : 0;
    }
    default: return rule.keeps_origin ? first : 0;
  }
}

Tag tag_after(const TagRule& rule, const Tagged& in) {
  if (rule.kind == RuleKind::shuffles) {
    const Tag absent = tags::from_source(tags::computed_from(tags::fresh, 4), rule.source);
    return in.tags[0] == all_bits ? absent : in.tags[0];
  }
  if (rule.kind == RuleKind::selects) {
    if (tags::is_poison(in.tags[0])) return tags::computed_from(in.tags[0], rule.size);
    return in.tags[in.values[0] != 0 ? 1 : 2];
  }
  const auto* poison = std::ranges::find_if(in.tags, tags::is_poison);
  return poison != in.tags.end() ? poison_after(rule, in, *poison) : origin_after(rule, in);
}

[[gnu::noinline]] void apply_to_tags(Tile& tile, const TagRule& rule, uint32_t place) {
  // CUB makes an exclusive sum by taking an item from the inclusive one, which cancels an unset
  // item.
  const bool may_cancel = rule.subtracts && Checker::of(tile).reporter.is_in_library(place);
  const auto tag_input = [&](size_t i) -> const Register& { return tile.slots[rule.slots[1 + i]]; };
  const size_t values = rule.slots.size() - 1 - rule.inputs;
  Tagged in;
  bool is_uniform = true;
  for (size_t i = 0; i < rule.inputs; ++i) {
    const auto same = tags::common(tile, tag_input(i));
    is_uniform &= same.has_value();
    in.tags[i] = same.value_or(0);
  }
  const bool values_matter = rule.kind == RuleKind::selects
                                 ? in.tags[1] != in.tags[2]
                                 : std::ranges::any_of(in.tags, tags::is_poison);
  for (size_t i = 0; i < values && values_matter; ++i)
    is_uniform &= !tag_input(rule.inputs + i).vector;
  const auto in_lane = [&](uint32_t lane) {
    Tag any = 0;
    for (size_t i = 0; i < rule.inputs; ++i) any |= in.tags[i] = tags::in_lane(tag_input(i), lane);
    if (any == 0 || (may_cancel && tags::is_poison(in.tags[0] & in.tags[1]))) return Tag{0};
    for (size_t i = 0; i < values; ++i)
      in.values[i] =
          Registers::in_lane(tag_input(rule.inputs + i), rule.operation->inputs[i], lane);
    return tag_after(rule, in);
  };
  if (is_uniform || tile.lone) {
    tile.write(rule.slots[0], {in_lane(tile.active.first())}, Width::narrow);
    return;
  }
  TagWriter out;
  tile.active.each([&](uint32_t lane) { out.set(tile, lane, in_lane(lane)); });
  out.write(tile, rule.slots[0]);
}

}  // namespace

const Step* probes::apply_rule(Tile& tile, const Step* step) {
  const auto& rule = step->details<TagRule>();
  uint64_t any = 0;
  uint64_t vectors = 0;
  size_t tagged = 0;
  for (size_t i = 0; i < rule.inputs; ++i) {
    const Register& input = tile.slots[step->slots[1 + i]];
    any |= input.base;
    tagged += input.base != 0 ? 1 : 0;
    vectors |= reinterpret_cast<uint64_t>(input.vector);
  }
  const bool is_offset = rule.kind == RuleKind::adds && tagged == 1 && any < tags::poison_bit;
  if (vectors == 0 && (any == 0 || is_offset)) [[likely]] {
    tile.write(step->slots[0], {any}, Width::narrow);
  } else {
    apply_to_tags(tile, rule, step->place);
  }
  return step + 1;
}

const Step* probes::shuffle_tags(Tile& tile, const Step* step) {
  const Register& given = tile.slots[step->slots[2]];
  const Register& members = tile.slots[step->slots[5]];
  const auto mask = tags::common(tile, members);
  if (given.vector || mask != all_bits || tile.full_warps != tile.active.warps() ||
      !tile.meetings.are_idle())
    return steps::meet(tile, step);
  tile.write(step->slots[0], given, Width::narrow);
  return step + 1;
}

}  // namespace kp::engine
