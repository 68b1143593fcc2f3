#include "backends/cpu/engine/lowering/step_writer.hpp"

#include <algorithm>

namespace kp::engine {
namespace {

Draft::Operation pure(Handler handler) { return {.step = {handler}, .is_pure = true}; }

uint32_t upper_word(uint64_t value) { return static_cast<uint32_t>(value >> 32U); }

}  // namespace

StepWriter::StepWriter(CodeBuilder& builder) : whole(builder), draft_{builder.budget} {
  draft_.values.push_back({Width::narrow});
  draft_.blocks.emplace_back();
}

Value StepWriter::temporary(Width width) {
  draft_.values.push_back({width});
  return {static_cast<uint32_t>(draft_.values.size() - 1)};
}

Value StepWriter::new_register(Width width) {
  const Value value = temporary(width);
  draft_.values.back().is_register = true;
  return value;
}

Value StepWriter::constant(uint64_t bits, Width width) {
  const Value value = temporary(width);
  if (width == Width::predicate) bits = bits != 0 ? 1 : 0;
  draft_.values.back().constant = width == Width::wide ? bits : static_cast<uint32_t>(bits);
  return value;
}

Value StepWriter::carry() { return carry_ ? *carry_ : *(carry_ = new_register(Width::narrow)); }

void StepWriter::append(Draft::Operation operation) {
  draft_.budget.spend(Budget::step);
  operation.step.place = place_;
  operation.instruction = instruction_;
  draft_.blocks[block_].operations.push_back(std::move(operation));
}

/// Between narrow and wide.
void StepWriter::convert(Value out, Value in, bool is_signed) {
  if (width_of(out) == Width::predicate || width_of(in) == Width::predicate) throw Unsupported();
  Draft::Operation operation =
      pure(width_of(out) == Width::wide ? steps::widen(is_signed) : steps::narrow);
  operation.values = {out.id, in.id};
  operation.outputs = 1;
  append(std::move(operation));
}

Value StepWriter::as(Value value, Width width) {
  if (value.id == sink.id) throw Unsupported();
  if (width_of(value) == width) return value;
  if (const auto bits = known(value)) return constant(*bits, width);
  const Value converted = temporary(width);
  convert(converted, value, false);
  return converted;
}

void StepWriter::emit(Draft::Operation operation, const std::vector<Use>& out,
                      const std::vector<Use>& in) {
  for (const Use& use : out) {
    if (known(use.value)) throw Unsupported();
    const bool fits = use.value.id != sink.id && width_of(use.value) == use.width;
    operation.values.push_back((fits ? use.value : temporary(use.width)).id);
  }
  operation.outputs = static_cast<uint32_t>(out.size());
  for (const Use& use : in) operation.values.push_back(as(use.value, use.width).id);
  const auto values = operation.values;
  append(std::move(operation));
  for (size_t i = 0; i < out.size(); ++i) {
    if (out[i].value.id != sink.id && out[i].value.id != values[i])
      convert(out[i].value, {values[i]}, out[i].is_signed);
  }
}

void StepWriter::compute(const Elementwise& operation, Value out, std::initializer_list<Value> in) {
  if (in.size() != operation.arity) throw Unsupported();
  std::vector<Use> inputs;
  for (const Value value : in) inputs.push_back({value, operation.inputs[inputs.size()]});
  Draft::Operation step = pure(steps::compute(operation));
  step.step.data = &operation;
  step.is_elementwise = true;
  emit(std::move(step), {{out, operation.result, operation.result_is_signed}}, inputs);
}

void StepWriter::move(Value out, Value in) {
  if (out.id == sink.id) return;
  const Width width = width_of(out);
  if (known(in) || width_of(in) == width || in.id == sink.id || known(out)) {
    emit(pure(steps::move(width)), {{out, width}}, {{in, width}});
  } else {
    convert(out, in, false);
  }
}

Width StepWriter::working_width(Value out, Value in) const {
  const Width width = width_of(out.id == sink.id ? in : out);
  if (width == Width::predicate) throw Unsupported();
  return width;
}

void StepWriter::add(Value out, Value a, Value b) {
  const Width width = working_width(out, a);
  emit(pure(steps::add(width)), {{out, width}}, {{a, width}, {b, width}});
}

void StepWriter::multiply(Value out, Value a, Value b) {
  const Width width = working_width(out, a);
  emit(pure(steps::multiply(width)), {{out, width}}, {{a, width}, {b, width}});
}

void StepWriter::select(Value out, Value predicate, Value a, Value b) {
  const Width width = working_width(out, a);
  emit({.step = steps::select(width), .is_pure = true}, {{out, width}},
       {{predicate, Width::predicate}, {a, width}, {b, width}});
}

/// A few steps that only compute are cheaper for all the threads than a branch is.
void StepWriter::guard(Value condition, bool negated, const std::function<void()>& write) {
  constexpr size_t most_steps = 3;
  const uint32_t before = block_;
  const uint32_t guarded = new_block();
  block_ = guarded;
  write();
  auto& operations = draft_.blocks[guarded].operations;
  const auto only_computes = [&](const Draft::Operation& operation) {
    return operation.is_pure && operation.outputs == 1 &&
           width_of({operation.values[0]}) != Width::predicate;
  };
  const uint32_t last = std::exchange(block_, before);
  if (last == guarded && operations.size() <= most_steps &&
      std::ranges::all_of(operations, only_computes)) {
    for (Draft::Operation& operation : std::exchange(operations, {})) {
      const Value out{operation.values[0]};
      const bool lasts = draft_.values[out.id].is_register;
      const Value fresh = lasts ? temporary(width_of(out)) : out;
      operation.values[0] = fresh.id;
      append(std::move(operation));
      if (lasts) select(out, condition, negated ? out : fresh, negated ? fresh : out);
    }
    return;
  }
  branch(condition, negated, guarded);
  draft_.blocks[guarded].is_guarded = true;
  draft_.blocks[last].next = block_;
  draft_.blocks[last].place = place_;
}

void StepWriter::widen(Value out, Value in, bool is_signed) {
  if (const auto bits = known(in)) {
    const auto low = static_cast<uint32_t>(*bits);
    move(out, constant(is_signed ? static_cast<uint64_t>(static_cast<int32_t>(low)) : low));
    return;
  }
  emit(pure(steps::widen(is_signed)), {{out, Width::wide}}, {{in, Width::narrow}});
}

void StepWriter::less(Value out, Value a, Value b, ptx::Type type, bool negated) {
  const Width width = width_holding(type);
  Draft::Operation operation = pure(steps::less(width, is_signed(type)));
  operation.step.number = negated ? 1 : 0;
  emit(std::move(operation), {{out, Width::predicate}}, {{a, width}, {b, width}});
}

void StepWriter::each_warp(WarpFunction function, std::vector<Value> out, std::vector<Value> in,
                           Timing timing) {
  if (timing == Timing::whole_warp) wait_for(constant(~0U));
  WarpStep& own = whole.code->warp_steps.emplace_back();
  own.function = std::move(function);
  own.outputs = out.size();
  own.polls = timing == Timing::polling && !out.empty();
  const auto uses = [&](const std::vector<Value>& values) {
    std::vector<Use> all;
    all.reserve(values.size());
    for (const Value value : values)
      all.push_back({value, own.widths.emplace_back(width_of(value))});
    return all;
  };
  const std::vector<Use> outputs = uses(out);
  emit({.step = {.run = steps::each_warp, .data = &own},
        .polls = own.polls,
        .warp = &own,
        .slots = &own.slots},
       outputs, uses(in));
}

void StepWriter::meet(const steps::Meeting& meeting, Value out, Value predicate,
                      std::array<Value, 4> in) {
  std::vector<Use> inputs;
  inputs.reserve(in.size());
  for (const Value value : in) inputs.push_back({value, meeting.width_of(inputs.size())});
  emit({.step = {.run = steps::meet, .data = &meeting}, .parks = true},
       {{out, Width::narrow}, {predicate, Width::predicate}}, inputs);
}

void StepWriter::wait_for(Value members) {
  static constexpr steps::Meeting only_meets{};
  const Value zero = constant(0);
  meet(only_meets, sink, sink, {zero, zero, zero, members});
}

Value StepWriter::special(steps::Special which, Width width) {
  const Value out = temporary(width);
  Draft::Operation operation = pure(steps::special);
  operation.step.access.size = static_cast<uint8_t>(which);
  operation.step.access.narrow_address = width == Width::narrow;
  emit(std::move(operation), {{out, width}}, {});
  return out;
}

Value StepWriter::plus(Value value, uint64_t number) {
  if (number == 0) return value;
  if (const auto bits = known(value)) return constant(*bits + number, width_of(value));
  const Value sum = temporary(width_of(value));
  add(sum, value, constant(number));
  return sum;
}

Value StepWriter::high_half(Value value) { return computed(vectorised<upper_word>, {value}); }

uint32_t StepWriter::new_block() {
  draft_.budget.spend(Budget::step);
  draft_.blocks.emplace_back();
  return static_cast<uint32_t>(draft_.blocks.size() - 1);
}

void StepWriter::enter(uint32_t block) {
  draft_.blocks[block_].next = block;
  draft_.blocks[block_].place = place_;
  block_ = block;
}

void StepWriter::stop(Handler handler) {
  append({.step = {handler}});
  block_ = new_block();
}

void StepWriter::jump(uint32_t block) {
  enter(block);
  block_ = new_block();
}

void StepWriter::branch(Value condition, bool negated, uint32_t block) {
  const Value predicate = as(condition, Width::predicate);
  Draft::Block& own = draft_.blocks[block_];
  own.condition = predicate.id;
  own.negated = negated;
  own.taken = block;
  enter(new_block());
}

void StepWriter::trap(std::string text) {
  each_warp(
      [text = std::move(text)](Warp& warp) {
        const Launch& launch = warp.launch();
        const bool lacks_barrier = launch.kernel->code->uses_grid_barrier && !launch.cooperative;
        warp.fault(static_cast<uint32_t>(std::countr_zero(warp.active)), Fault::Kind::trap,
                   text + (lacks_barrier
                               ? ". To synchronise its grid, launch it with the cooperative option"
                               : ""));
      },
      {}, {});
  stop(steps::exit);
}

}  // namespace kp::engine
