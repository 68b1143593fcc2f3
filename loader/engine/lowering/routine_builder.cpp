// Goes through a function's statements.
#include "engine/lowering/routine_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/memory.hpp"
#include "ptx/reader.hpp"

namespace kp::engine {
namespace {

using Lowerings = std::unordered_map<std::string_view, std::function<void(Form&, RoutineBuilder&)>>;

const Lowerings& all_lowerings() {
  static const auto* const all = [] {
    auto* made = new Lowerings;
    const auto add = [&](auto... lists) {
      (std::ranges::for_each(lists,
                             [&](const auto& own) { made->emplace(own.name, own.lowering); }),
       ...);
    };
    add(data_instructions(), atomic_instructions(), warp_instructions(), control_instructions(),
        arithmetic_instructions(), unit_instructions());
    return made;
  }();
  return *all;
}

}  // namespace

RoutineBuilder::RoutineBuilder(CodeBuilder& builder, const Symbols::Symbol& symbol,
                               Routine& routine)
    : StepWriter(builder), module(symbol.module), function_(*symbol.function), routine_(routine) {}

void RoutineBuilder::build() {
  if (whole.symbols.module(module).address_size != 64)
    throw Obstacle{"its PTX has addresses of 32 bits"};
  body_ = ptx::read_body(function_);
  std::vector<size_t> open{0};
  for (size_t at = 0; at < body_.statements.size(); ++at) {
    const ptx::Statement& statement = body_.statements[at];
    if (holds_alternative<ptx::OpenScope>(statement)) open.push_back(at + 1);
    if (holds_alternative<ptx::CloseScope>(statement)) open.pop_back();
    if (holds_alternative<ptx::Label>(statement) ||
        holds_alternative<ptx::BranchTargets>(statement))
      labels_[open.back()].push_back(at);
  }
  place_ = whole.place({.line = function_.body_line});
  frame_ = is_kernel() ? constant(0) : special(steps::Special::frame, Width::wide);
  open_scope(0);
  declare_parameters();
  for (size_t at = 0; at < body_.statements.size(); ++at) {
    const ptx::Statement& statement = body_.statements[at];
    if (const auto* instruction = get_if<ptx::Instruction>(&statement)) lower(*instruction);
    if (const auto* variable = get_if<ptx::Variable>(&statement)) declare(*variable);
    if (const auto* own = get_if<ptx::Label>(&statement)) enter(label(own->name));
    if (holds_alternative<ptx::OpenScope>(statement)) open_scope(at + 1);
    if (holds_alternative<ptx::CloseScope>(statement)) close_scope();
  }
  leave();
  simplify(draft_, is_kernel());
  const std::vector<uint32_t> order = order_blocks(draft_);
  for (const uint32_t index : order) {
    const Draft::Block& block = draft_.blocks[index];
    whole.code->polls |= (block.is_in_loop || !is_kernel()) &&
                         std::ranges::any_of(block.operations, &Draft::Operation::polls);
  }
  assemble(draft_, order, routine_);
}

void RoutineBuilder::declare_parameters() {
  if (is_kernel()) {
    for (size_t i = 0; i < function_.parameters.size(); ++i) {
      const ptx::Variable& parameter = function_.parameters[i];
      scopes_.declare(parameter.name, {Meaning::Kind::kernel_parameter, &parameter,
                                       whole.kernel.parameters[i].offset});
    }
    return;
  }
  for (const bool is_result : {false, true}) {
    for (const ptx::Variable& variable : is_result ? function_.results : function_.parameters) {
      const FramePart part = reserve(variable.size(), variable.alignment);
      (is_result ? routine_.results : routine_.parameters).push_back(part);
      if (variable.space != ptx::Space::reg) {
        scopes_.declare(variable.name, {Meaning::Kind::in_frame, &variable, part.offset});
        continue;
      }
      if (variable.vector != 1 || variable.numbered != 0 || part.size == 0 || part.size > 8)
        throw Obstacle{fmt::format("{} is not a plain register", variable.name)};
      declare(variable);
      const Value value = values_of(*find(variable.name))[0];
      if (is_result) {
        result_registers_.emplace_back(value, part);
      } else {
        load(*this, in_frame(part.offset), whole_register(width_of(value)), {value});
      }
    }
  }
}

void RoutineBuilder::leave() {
  for (const auto& [value, part] : result_registers_)
    store(*this, in_frame(part.offset), whole_register(width_of(value)), {value});
  stop(is_kernel() ? steps::exit : steps::leave_function);
}

void RoutineBuilder::open_scope(size_t first_statement) {
  scopes_.open();
  outer_tops_.push_back(frame_top_);
  const size_t first_block = draft_.blocks.size();
  const auto own = labels_.find(first_statement);
  if (own == labels_.end()) return;
  for (const size_t at : own->second) {
    if (const auto* list = get_if<ptx::BranchTargets>(&body_.statements[at])) {
      scopes_.declare(list->name, {.kind = Meaning::Kind::branch_targets, .targets = list});
      continue;
    }
    const std::string_view name = get<ptx::Label>(body_.statements[at]).name;
    const Meaning* before = scopes_.find(name);
    if (before && before->kind == Meaning::Kind::label && before->number >= first_block)
      throw Obstacle{fmt::format("its PTX has the label {} twice", name)};
    scopes_.declare(name, {.kind = Meaning::Kind::label, .number = new_block()});
  }
}

void RoutineBuilder::close_scope() {
  scopes_.close();
  frame_top_ = std::max(outer_tops_.back(), frame_floor_);
  outer_tops_.pop_back();
}

FramePart RoutineBuilder::reserve(uint64_t size, uint32_t alignment) {
  alignment = std::max(alignment, size >= 8 ? 8U : 4U);
  const uint32_t offset = aligned(frame_top_, alignment);
  if (offset + size > Memory::stack_limit) {
    throw Obstacle{
        fmt::format("it needs more than {} KiB of local memory", Memory::stack_limit / 1024)};
  }
  frame_top_ = aligned(offset + static_cast<uint32_t>(size), 4);
  routine_.local_bytes = std::max(routine_.local_bytes, frame_top_);
  routine_.local_alignment = std::max(routine_.local_alignment, alignment);
  return {offset, static_cast<uint32_t>(size)};
}

void RoutineBuilder::declare(const ptx::Variable& variable) {
  Meaning meaning{Meaning::Kind::variable, &variable};
  if (variable.space == ptx::Space::reg) {
    meaning.kind = Meaning::Kind::registers;
  } else if (variable.space == ptx::Space::local || variable.space == ptx::Space::param) {
    // A local variable outlasts the calls whose parameters come and go.
    if (variable.space == ptx::Space::local) frame_top_ = routine_.local_bytes;
    meaning.kind = Meaning::Kind::in_frame;
    meaning.number = reserve(variable.size(), variable.alignment).offset;
    if (variable.space == ptx::Space::local) frame_floor_ = frame_top_;
  } else if (variable.space != ptx::Space::shared) {
    meaning.number = whole.symbols.add_static(variable, module).address();
  }
  if (variable.numbered > 0 && meaning.kind != Meaning::Kind::registers)
    throw Obstacle{fmt::format("its PTX numbers the variables {}", variable.name)};
  scopes_.declare(variable.name, std::move(meaning));
}

void RoutineBuilder::note_place(const ptx::Instruction& instruction) {
  const auto& files = whole.symbols.module(module).files;
  const auto name = [&](const ptx::SourceLine& line) {
    const auto file = files.find(line.file);
    return file == files.end() ? std::string_view() : std::string_view(file->second);
  };
  const auto* line =
      instruction.source_line ? &body_.source_lines[*instruction.source_line] : nullptr;
  if (!line || name(*line).empty()) {
    place_ = whole.place({.line = instruction.line});
    return;
  }
  // The compiler gives line 0 to what it has merged, and the line before is the best guess.
  if (line->line == 0) return;
  Place place{name(*line), line->line};
  while (line->inlined_at) {
    whole.budget.spend(sizeof *line);
    line = &body_.source_lines[*line->inlined_at];
    place.outer_file = name(*line);
    place.outer_line = line->line;
  }
  place_ = whole.place(place);
}

void RoutineBuilder::lower(const ptx::Instruction& instruction) {
  note_place(instruction);
  const auto here = [&] { return whole.code->places[place_].text(); };
  try {
    const auto known = all_lowerings().find(instruction.name);
    if (known == all_lowerings().end()) throw Unsupported();
    const auto write = [&] {
      Form form(instruction);
      known->second(form, *this);
      if (!form.all_taken()) throw Unsupported();
    };
    if (instruction.guard) {
      ptx::Operand condition = *instruction.guard;
      const bool negated = std::exchange(condition.negated, false);
      guard(input(condition, ptx::Type::pred), negated, write);
    } else {
      write();
    }
  } catch (const Unsupported&) {
    throw Obstacle{fmt::format("it uses the instruction {}, at {}", instruction.spelling, here())};
  } catch (const Obstacle& obstacle) {
    throw Obstacle{fmt::format("{}, at {}", obstacle.what(), here())};
  }
}

}  // namespace kp::engine
