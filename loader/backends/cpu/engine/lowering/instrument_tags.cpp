// Gives a draft's values their tags.
#include "backends/cpu/engine/check/tag.hpp"
#include "backends/cpu/engine/lowering/instrumenter.hpp"

namespace kp::engine {
namespace {

using RuleKind = TagRule::Kind;

/// The offset that `add.u64 %rd1, %SP, 16` gives a local variable.
std::optional<uint64_t> offset_in_depot(const Draft::Operation& operation) {
  if (!is_named(operation.instruction, {"add"}) || operation.step.run != steps::add(Width::wide))
    return std::nullopt;
  const auto& operands = operation.instruction->operands;
  if ((operands[1].name != "%SP" && operands[1].name != "%SPL") ||
      operands[2].kind != ptx::Operand::Kind::integer)
    return std::nullopt;
  return operands[2].bits;
}

bool is_move(Handler handler) {
  return handler == steps::move(Width::predicate) || handler == steps::move(Width::narrow) ||
         handler == steps::move(Width::wide);
}

/// Whether a conversion is between integers that can hold an address.
bool converts_address(const ptx::Instruction& instruction) {
  return std::ranges::all_of(instruction.modifiers, [](std::string_view word) {
    const auto type = ptx::type_named(word);
    return type && !is_float(*type) && size_of(*type) >= 4;
  });
}

RuleKind kind_of_elementwise(const ptx::Instruction* instruction) {
  if (is_named(instruction, {"and"})) return RuleKind::masks;
  if (is_named(instruction, {"or"})) return RuleKind::merges;
  if (is_named(instruction,
               {"mov", "ld", "prmt", "shl", "shr", "shf", "bfe", "bfi", "szext", "match"}))
    return RuleKind::moves_bits;
  if (is_named(instruction, {"cvt"})) {
    const bool has_float = std::ranges::any_of(instruction->modifiers, [](std::string_view word) {
      const auto type = ptx::type_named(word);
      return !type || is_float(*type);
    });
    return has_float ? RuleKind::converts : RuleKind::moves_bits;
  }
  const bool has_halves = has_modifier(instruction, {"f16x2", "bf16x2"});
  return has_halves && !is_named(instruction, {"setp"}) ? RuleKind::by_halves : RuleKind::computes;
}

}  // namespace

/// nvcc puts all of a function's local variables in one, its depot. Each begins where an address is
/// taken, and reaches to the next.
void Instrumenter::name_locals() {
  std::map<uint64_t, std::vector<Operation*>> starts;
  std::optional<Instruments::Variable> depot;
  for (Draft::Block& block : draft_.blocks) {
    for (Operation& operation : block.operations) {
      if (const auto offset = offset_in_depot(operation)) starts[*offset].push_back(&operation);
      if (operation.variable == Draft::none ||
          !instruments_.variables[operation.variable].name.starts_with("__local_depot"))
        continue;
      depot = instruments_.variables[operation.variable];
      operation.variable = Draft::none;
    }
  }
  for (auto start = starts.begin(); depot && start != starts.end() && start->first < depot->size;) {
    const auto& [offset, operations] = *start++;
    const uint64_t end = start == starts.end() ? depot->size : std::min(start->first, depot->size);
    for (Operation* operation : operations)
      operation->variable = static_cast<uint32_t>(instruments_.variables.size());
    instruments_.variables.push_back({"", ptx::Space::local, depot->begin + offset, end - offset});
  }
}

void Instrumenter::find_tagged(const std::vector<UndefinedValue>& undefined) {
  may_be_poison_ = may_point_ = std::vector<bool>(draft_.values.size());
  tags_.assign(draft_.values.size(), Draft::none);
  for (const UndefinedValue& own : undefined) may_be_poison_[own.value] = true;
  for (const Draft::Block& block : draft_.blocks) {
    for (const Operation& operation : block.operations) {
      const Handler handler = operation.step.run;
      const bool is_wrapped =
          operation.warp || handler == steps::atomic || is_transfer(operation, false);
      const bool is_shuffle =
          handler == steps::meet && operation.step.details<steps::Meeting>().strict;
      for (size_t i = 0; i < operation.outputs; ++i) {
        const uint32_t value = operation.values[i];
        if (is_wrapped || (is_shuffle && i == 0)) may_be_poison_[value] = true;
        if (is_wrapped || operation.variable != Draft::none ||
            (handler == steps::parameter && operation.step.access.size == 8 &&
             !has_modifier(operation.instruction, {"f64"})))
          may_point_[value] = true;
      }
    }
  }
  mark_results(draft_, may_be_poison_, [](const Operation& operation) {
    return operation.is_pure || operation.step.run == steps::meet;
  });
  mark_results(draft_, may_point_, [&](const Operation& operation) {
    if (operation.step.run == steps::meet) return true;
    if (!operation.is_pure || operation.values.size() < 2) return false;
    const TagRule rule = rule_for(operation);
    return rule.keeps_origin || rule.kind == RuleKind::adds || rule.kind == RuleKind::negates ||
           rule.kind == RuleKind::selects || rule.kind == RuleKind::masks ||
           rule.kind == RuleKind::merges;
  });
}

uint32_t Instrumenter::new_value(Width width, std::optional<uint64_t> constant) {
  draft_.values.push_back({width, constant});
  return static_cast<uint32_t>(draft_.values.size() - 1);
}

uint32_t Instrumenter::tag_of(uint32_t value) {
  if (tags_[value] == Draft::none) {
    const bool is_tagged = may_be_poison_[value] || may_point_[value];
    tags_[value] = new_value(Width::narrow, is_tagged ? std::nullopt : std::optional<uint64_t>(0));
  }
  return tags_[value];
}

/// A pure step with one output.
void Instrumenter::add_step(Step step, std::initializer_list<uint32_t> values) {
  step.place = place_;
  written_.push_back({.step = step, .values = values, .outputs = 1, .is_pure = true});
}

/// The compiler may have folded arithmetic into it, so it counts as computed.
void Instrumenter::poison(const UndefinedValue& undefined) {
  const Draft::ValueInfo own = draft_.values[undefined.value];
  const Site& site = new_site(Site::Role::undefined, place_ = undefined.place);
  const Tag tag = tags::from_source(tags::computed_from(tags::fresh, own.bytes), site.index + 1);
  add_step({steps::move(Width::narrow)}, {tag_of(undefined.value), new_value(Width::narrow, tag)});
}

TagRule Instrumenter::rule_for(const Operation& operation) const {
  const Handler handler = operation.step.run;
  const Draft::ValueInfo& out = draft_.values[operation.values[0]];
  const uint8_t by_width = out.width == Width::wide ? 8 : (out.width == Width::narrow ? 4 : 1);
  TagRule rule{.size = std::min(out.bytes, by_width)};
  const auto is_either = [&](Handler (*of)(Width)) {
    return handler == of(Width::narrow) || handler == of(Width::wide);
  };
  if (operation.is_elementwise) {
    rule.operation = &operation.step.details<Elementwise>();
    rule.kind = kind_of_elementwise(operation.instruction);
    rule.keeps_origin = is_named(operation.instruction, {"cvt"})
                            ? converts_address(*operation.instruction)
                            : is_named(operation.instruction, {"mov"}) && out.width == Width::wide;
  } else if (is_move(handler) || handler == steps::narrow || handler == steps::widen(false)) {
    rule.kind = RuleKind::copies;
    rule.keeps_origin = rule.size >= 4;
  } else if (handler == steps::widen(true)) {
    rule.kind = RuleKind::extends_sign;
    rule.keeps_origin = true;
  } else if (is_either(steps::add)) {
    rule.kind = RuleKind::adds;
    rule.subtracts = is_named(operation.instruction, {"sub"});
  } else if (handler == steps::select(out.width).run) {
    rule.kind = RuleKind::selects;
    rule.operation = &operation.step.details<Elementwise>();
  } else if (const auto factor = is_either(steps::multiply)
                                     ? draft_.values[operation.values[2]].constant
                                     : std::nullopt) {
    if (*factor == ~uint64_t{0} || (out.width == Width::narrow && *factor == all_bits)) {
      rule.kind = RuleKind::negates;
    } else if (is_named(operation.instruction, {"shl"}) && *factor != 0) {
      rule.kind = RuleKind::shifts;
      rule.shift = static_cast<uint8_t>(std::countr_zero(*factor));
    }
  }
  return rule;
}

void Instrumenter::add_rule(TagRule rule, uint32_t out, std::span<const uint32_t> in) {
  rule.inputs = static_cast<uint8_t>(in.size());
  TagRule& kept = instruments_.rules.emplace_back(std::move(rule));
  add_step({.run = probes::apply_rule, .data = &kept}, {out});
  written_.back().slots = &kept.slots;
  written_.back().values.insert(written_.back().values.end(), in.begin(), in.end());
}

/// Comes before the step, which may overwrite an input.
void Instrumenter::add_tag(const Operation& operation) {
  const uint32_t out = tag_of(operation.values[0]);
  const auto copy = [&](uint32_t to, uint32_t from) {
    if (!draft_.values[to].constant) add_step({steps::move(Width::narrow)}, {to, from});
  };
  if (operation.variable != Draft::none) {
    if (!is_kernel_ && instruments_.variables[operation.variable].space == ptx::Space::local) {
      add_step({.run = probes::tag_local, .number = operation.variable}, {out});
    } else {
      copy(out, new_value(Width::narrow, Instruments::first_variable + operation.variable));
    }
    return;
  }
  const std::span<const uint32_t> in(operation.values.data() + operation.outputs,
                                     operation.values.size() - operation.outputs);
  boost::container::small_vector<uint32_t, 4> tags;
  boost::container::small_vector<uint32_t, 4> tagged;
  for (const uint32_t value : in) {
    tags.push_back(tag_of(value));
    if (!draft_.values[tags.back()].constant) tagged.push_back(value);
  }
  if (!operation.is_pure || tagged.empty() || draft_.values[out].constant) {
    for (size_t i = 0; i < operation.outputs; ++i)
      copy(tag_of(operation.values[i]), new_value(Width::narrow, 0));
    return;
  }
  TagRule rule = rule_for(operation);
  const Draft::ValueInfo& first = draft_.values[in[0]];
  const bool is_same =
      is_move(operation.step.run) &&
      (first.width == Width::predicate ||
       rule.size >= std::min<uint32_t>(first.bytes, first.width == Width::wide ? 8 : 4));
  const bool only_offsets =
      tagged.size() == 1 && !may_be_poison_[tagged[0]] &&
      (rule.kind == RuleKind::adds || (rule.keeps_origin && tagged[0] == in[0]));
  if (is_same || only_offsets) {
    copy(out, tag_of(tagged[0]));
    return;
  }
  const size_t values = !rule.reads_values() ? 0 : (rule.kind == RuleKind::selects ? 1 : in.size());
  add_rule(std::move(rule), out, {tags.data(), tags.size()});
  written_.back().values.insert(written_.back().values.end(), in.begin(),
                                in.begin() + static_cast<ptrdiff_t>(values));
}

/// A shuffle's tags go the same way as its values. Any other result follows the lane's own operand.
void Instrumenter::add_meeting_tags(const Operation& operation) {
  const auto& values = operation.values;
  const steps::Meeting* strict = operation.step.details<steps::Meeting>().strict;
  const uint32_t out = tag_of(values[0]);
  std::array given{tag_of(values[2])};
  if (strict) {
    const uint32_t moved = new_value(Width::narrow);
    written_.push_back(
        {.step = {.run = probes::shuffle_tags, .data = strict, .place = place_},
         .values = {moved, new_value(Width::predicate), given[0], values[3], values[4], values[5]},
         .outputs = 2,
         .parks = true});
    given[0] = moved;
    add_rule(
        {.kind = RuleKind::shuffles, .source = new_site(Site::Role::shuffle, place_).index + 1},
        out, given);
  } else if (!draft_.values[out].constant) {
    add_rule({}, out, given);
  }
  if (const uint32_t of_predicate = tag_of(values[1]); !draft_.values[of_predicate].constant)
    add_step({steps::move(Width::narrow)}, {of_predicate, new_value(Width::narrow, 0)});
}

}  // namespace kp::engine
