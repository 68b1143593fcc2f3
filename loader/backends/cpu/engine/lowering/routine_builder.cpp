// Goes through a function's statements.
#include "backends/cpu/engine/lowering/routine_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/engine/core/memory.hpp"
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

/// Whether it may have no step of its own, and yet matters to the checker.
bool only_orders(const ptx::Instruction& instruction) {
  return instruction.name == "fence" || instruction.name == "membar" ||
         (instruction.name == "cp" && instruction.operands.size() <= 1);
}

}  // namespace

RoutineBuilder::RoutineBuilder(CodeBuilder& builder, const Symbols::Symbol& symbol,
                               Routine& routine)
    : StepWriter(builder), module(symbol.module), function_(*symbol.function), routine_(routine) {}

void RoutineBuilder::build() {
  if (whole.symbols.module(module).address_size != 64)
    throw Obstacle{"its PTX has addresses of 32 bits"};
  body_ = ptx::read_body(function_);
  place_ = whole.place({.line = function_.body_line});
  frame_ = is_kernel() ? constant(0) : special(steps::Special::frame, Width::wide);
  open_body(body_);
  declare_parameters();
  lower_statements();
  instruction_ = nullptr;
  leave();
  if (whole.code->instruments) instrument(draft_, *whole.code->instruments, is_kernel());
  simplify(draft_, is_kernel());
  const std::vector<uint32_t> order = order_blocks(draft_);
  for (const uint32_t index : order) {
    const Draft::Block& block = draft_.blocks[index];
    whole.code->polls |= (block.is_in_loop || !is_kernel()) &&
                         std::ranges::any_of(block.operations, &Draft::Operation::polls);
  }
  assemble(draft_, order, routine_);
}

void RoutineBuilder::open_body(const ptx::Body& body) {
  in_hand_.body = &body;
  std::vector<size_t> open{0};
  for (size_t at = 0; at < body.statements.size(); ++at) {
    const ptx::Statement& statement = body.statements[at];
    if (holds_alternative<ptx::OpenScope>(statement)) open.push_back(at + 1);
    if (holds_alternative<ptx::CloseScope>(statement)) open.pop_back();
    if (holds_alternative<ptx::Label>(statement) ||
        holds_alternative<ptx::BranchTargets>(statement))
      in_hand_.labels[open.back()].push_back(at);
  }
  open_scope(0);
}

void RoutineBuilder::lower_statements() {
  for (size_t at = 0; at < in_hand_.body->statements.size(); ++at) {
    const ptx::Statement& statement = in_hand_.body->statements[at];
    if (const auto* instruction = get_if<ptx::Instruction>(&statement)) lower(*instruction);
    if (const auto* variable = get_if<ptx::Variable>(&statement)) declare(*variable);
    if (const auto* own = get_if<ptx::Label>(&statement)) enter(label(own->name));
    if (holds_alternative<ptx::OpenScope>(statement)) open_scope(at + 1);
    if (holds_alternative<ptx::CloseScope>(statement)) close_scope();
  }
}

bool RoutineBuilder::inline_call(const Symbols::Symbol& callee,
                                 std::span<const ptx::Operand> arguments,
                                 std::span<const ptx::Operand> results) {
  constexpr size_t most_depth = 8;
  const ptx::Function& function = *callee.function;
  if (whole.mode != CodeBuilder::Mode::checked_and_inlined || callee.module != module ||
      function.is_kernel || inlining_.size() == most_depth ||
      arguments.size() != function.parameters.size() || results.size() != function.results.size())
    return false;
  std::vector<std::pair<std::string_view, Meaning>> names;
  for (size_t i = 0; i < arguments.size() + results.size(); ++i) {
    const bool is_result = i >= arguments.size();
    const size_t at = is_result ? i - arguments.size() : i;
    const ptx::Variable& formal = (is_result ? function.results : function.parameters)[at];
    Meaning* given = find((is_result ? results : arguments)[at].name);
    if (!given || !given->declared || given->declared->space != ptx::Space::param ||
        given->kind == Meaning::Kind::kernel_parameter || formal.space != ptx::Space::param ||
        formal.size() != given->declared->size())
      return false;
    if (given->kind == Meaning::Kind::registers) values_of(*given);
    names.emplace_back(formal.name, *given);
  }
  const ptx::Body* body = whole.body_to_inline(callee);
  if (!body || &function == &function_ || std::ranges::count(inlining_, body) > 0) return false;

  const ptx::Instruction* call = instruction_;
  const uint32_t return_block = new_block();
  const uint32_t call_place = place_;
  Context outer = std::exchange(in_hand_, {.return_block = return_block, .call_place = call_place});
  inlining_.push_back(body);
  open_body(*body);
  for (auto& [name, meaning] : names) in_hand_.scopes.declare(name, std::move(meaning));
  lower_statements();
  close_scope();
  inlining_.pop_back();
  enter(return_block);
  place_ = call_place;
  instruction_ = call;
  in_hand_ = std::move(outer);
  return true;
}

void RoutineBuilder::declare_parameters() {
  if (is_kernel()) {
    for (size_t i = 0; i < function_.parameters.size(); ++i) {
      const ptx::Variable& parameter = function_.parameters[i];
      in_hand_.scopes.declare(parameter.name, {Meaning::Kind::kernel_parameter, &parameter,
                                               whole.kernel.parameters[i].offset});
    }
    return;
  }
  for (const bool is_result : {false, true}) {
    for (const ptx::Variable& variable : is_result ? function_.results : function_.parameters) {
      const FramePart part = reserve(variable.size(), variable.alignment);
      (is_result ? routine_.results : routine_.parameters).push_back(part);
      if (variable.space != ptx::Space::reg) {
        in_hand_.scopes.declare(variable.name, {Meaning::Kind::in_frame, &variable, part.offset});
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
  if (in_hand_.return_block) {
    jump(*in_hand_.return_block);
    return;
  }
  for (const auto& [value, part] : result_registers_)
    store(*this, in_frame(part.offset), whole_register(width_of(value)), {value});
  stop(is_kernel() ? steps::exit : steps::leave_function);
}

void RoutineBuilder::open_scope(size_t first_statement) {
  in_hand_.scopes.open();
  outer_tops_.push_back(frame_top_);
  const size_t first_block = draft_.blocks.size();
  const auto own = in_hand_.labels.find(first_statement);
  if (own == in_hand_.labels.end()) return;
  for (const size_t at : own->second) {
    if (const auto* list = get_if<ptx::BranchTargets>(&in_hand_.body->statements[at])) {
      in_hand_.scopes.declare(list->name, {.kind = Meaning::Kind::branch_targets, .targets = list});
      continue;
    }
    const std::string_view name = get<ptx::Label>(in_hand_.body->statements[at]).name;
    const Meaning* before = in_hand_.scopes.find(name);
    if (before && before->kind == Meaning::Kind::label && before->number >= first_block)
      throw Obstacle{fmt::format("its PTX has the label {} twice", name)};
    in_hand_.scopes.declare(name, {.kind = Meaning::Kind::label, .number = new_block()});
  }
}

void RoutineBuilder::close_scope() {
  in_hand_.scopes.close();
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
  const bool is_promoted = whole.mode == CodeBuilder::Mode::checked_and_inlined &&
                           variable.space == ptx::Space::param && !variable.is_array &&
                           variable.vector == 1 && variable.size() <= 8;
  if (variable.space == ptx::Space::reg || is_promoted) {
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
  in_hand_.scopes.declare(variable.name, std::move(meaning));
}

void RoutineBuilder::note_place(const ptx::Instruction& instruction) {
  const auto& files = whole.symbols.module(module).files;
  const auto name = [&](const ptx::SourceLine& line) {
    const auto file = files.find(line.file);
    return file == files.end() ? std::string_view() : std::string_view(file->second);
  };
  const auto& lines = in_hand_.body->source_lines;
  const auto* line = instruction.source_line ? &lines[*instruction.source_line] : nullptr;
  if (!line || name(*line).empty()) {
    place_ = whole.place({.line = instruction.line, .caller = in_hand_.call_place});
    return;
  }
  // The compiler gives line 0 to what it has merged, and the line before is the best guess.
  if (line->line == 0) return;
  Place place{.file = name(*line), .line = line->line, .caller = in_hand_.call_place};
  boost::container::small_vector<const ptx::SourceLine*, 8> callers;
  while (line->inlined_at) {
    whole.budget.spend(sizeof *line);
    line = callers.emplace_back(&lines[*line->inlined_at]);
    place.outer_file = name(*line);
    place.outer_line = line->line;
  }
  for (size_t i = callers.size(); whole.code->instruments && i-- > 0;) {
    place.caller = whole.inlined_place(
        {.file = name(*callers[i]), .line = callers[i]->line, .caller = place.caller});
  }
  place_ = whole.place(place);
}

void RoutineBuilder::lower(const ptx::Instruction& instruction) {
  note_place(instruction);
  instruction_ = &instruction;
  const auto here = [&] { return whole.code->places[place_].text(); };
  try {
    const auto known = all_lowerings().find(instruction.name);
    if (known == all_lowerings().end()) throw Unsupported();
    const auto write = [&] {
      Form form(instruction);
      known->second(form, *this);
      if (!form.all_taken()) throw Unsupported();
      if (whole.code->instruments && only_orders(instruction)) emit({}, {}, {});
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
