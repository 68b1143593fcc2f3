// Branches, calls, barriers and the stack.
#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/engine/lowering/routine_builder.hpp"

namespace kp::engine {
namespace {

void lower_bra(Form& form, RoutineBuilder& builder) {
  form.take("uni");
  builder.jump(builder.label(form[0].name));
}

void lower_brx(Form& form, RoutineBuilder& builder) {
  form.take("uni");
  const Meaning* list = builder.find(form[1]);
  if (!form.take("idx") || !list || !list->targets) throw Unsupported();
  const Value index = builder.input(form[0], ptx::Type::u32);
  uint64_t count = 0;
  for (const std::string_view label : list->targets->labels) {
    const Value is_this = builder.temporary(Width::predicate);
    builder.less(is_this, index, builder.constant(++count), ptx::Type::u32, false);
    builder.branch(is_this, false, builder.label(label));
  }
  builder.trap(fmt::format("it jumps by an index beyond its {} targets", count));
}

void lower_ret(Form& form, RoutineBuilder& builder) {
  form.take("uni");
  builder.leave();
}

void lower_exit(Form& /*form*/, RoutineBuilder& builder) { builder.stop(steps::exit); }
void lower_trap(Form& /*form*/, RoutineBuilder& builder) { builder.trap("it calls __trap()"); }
void lower_brkpt(Form& /*form*/, RoutineBuilder& builder) { builder.trap("it calls __brkpt()"); }
void lower_pmevent(Form& form, RoutineBuilder& /*builder*/) { form.take("mask"); }

void lower_nanosleep(Form& form, RoutineBuilder& builder) {
  form.take_type();
  builder.emit({.step = {steps::sleep}, .polls = true}, {}, {});
}

/// An argument or a result: a `.param` variable, or a number that gets a place in the frame.
struct CallOperand {
  FramePart part;
  std::optional<Value> value;
};

CallOperand call_operand(RoutineBuilder& builder, const ptx::Operand& operand,
                         const ptx::Variable* formal, bool is_result) {
  const Meaning* meaning = builder.find(operand);
  if (meaning && meaning->kind == Meaning::Kind::in_frame &&
      meaning->declared->space == ptx::Space::param)
    return {
        {static_cast<uint32_t>(meaning->number), static_cast<uint32_t>(meaning->declared->size())}};
  const ptx::Variable* like = formal ? formal : (meaning ? meaning->declared : nullptr);
  if (!like || like->size() == 0 || like->size() > 8) throw Unsupported();
  return {builder.reserve(like->size(), 4),
          is_result ? builder.output(operand) : builder.input(operand, like->type)};
}

Access access_to(const FramePart& part) {
  return whole_register(part.size > 4 ? Width::wide : Width::narrow);
}

void call_supplied(RoutineBuilder& builder, WarpFunction function, const CallSite& site) {
  const auto each_word = [&](const std::vector<FramePart>& parts, auto visit) {
    for (const FramePart& part : parts) {
      const Access access = part.size == 8 ? access_to(part) : whole_register(Width::narrow);
      for (uint32_t done = 0; done < part.size; done += access.size)
        visit(builder.in_frame(part.offset + done), access);
    }
  };
  std::vector<Value> in;
  std::vector<Value> out;
  each_word(site.arguments, [&](const Location& at, const Access& access) {
    load(builder, at, access, {in.emplace_back(builder.temporary(access.width()))});
  });
  each_word(site.results, [&](const Location& /*at*/, const Access& access) {
    out.push_back(builder.temporary(access.width()));
  });
  builder.each_warp(std::move(function), out, std::move(in));
  auto result = out.begin();
  each_word(site.results, [&](const Location& at, const Access& access) {
    store(builder, at, access, {*result++});
  });
}

void call_at(RoutineBuilder& builder, const ptx::Operand& target, const Symbols::Symbol* callee,
             CallSite& site) {
  const Draft::Operation operation{.step = {.run = steps::call, .data = &site}, .parks = true};
  if (!callee) {
    builder.whole.add_callees_like(site);
    builder.emit(operation, {}, {{builder.input(target, ptx::Type::u64), Width::wide}});
    return;
  }
  const std::string name = plain_name(target.name);
  if (!accepts(*callee->function, site))
    throw Obstacle{fmt::format("it calls {} with other arguments than it has", name)};
  if (callee->is_defined()) {
    site.callee = &builder.whole.callee(*callee);
    builder.emit(operation, {}, {});
  } else if (WarpFunction supplied = device_function(target.name)) {
    call_supplied(builder, std::move(supplied), site);
  } else {
    throw Obstacle{fmt::format("it calls {}, which is not defined", name)};
  }
}

void lower_call(Form& form, RoutineBuilder& builder) {
  form.take("uni");
  const auto list_at = [&](size_t index) {
    const bool is_list =
        index < form.operand_count() && form[index].kind == ptx::Operand::Kind::list;
    return is_list ? std::span(form[index].parts) : std::span<const ptx::Operand>();
  };
  const size_t at = form[0].kind == ptx::Operand::Kind::list ? 1 : 0;
  const Meaning* target = builder.find(form[at]);
  const Symbols::Symbol* callee = target && target->kind == Meaning::Kind::function
                                      ? builder.whole.symbols.find(form[at].name, builder.module)
                                      : nullptr;
  if (callee && builder.inline_call(*callee, list_at(at + 1), list_at(0))) return;
  const auto formal = [&](auto list, size_t index) {
    const auto* all = callee ? &(callee->function->*list) : nullptr;
    return all && index < all->size() ? &(*all)[index] : nullptr;
  };
  CallSite& site = builder.whole.code->calls.emplace_back();
  for (const ptx::Operand& operand : list_at(at + 1)) {
    const auto [part, value] = call_operand(
        builder, operand, formal(&ptx::Function::parameters, site.arguments.size()), false);
    site.arguments.push_back(part);
    if (value) store(builder, builder.in_frame(part.offset), access_to(part), {*value});
  }
  std::vector<CallOperand> results;
  for (const ptx::Operand& operand : list_at(0)) {
    results.push_back(
        call_operand(builder, operand, formal(&ptx::Function::results, results.size()), true));
    site.results.push_back(results.back().part);
  }
  call_at(builder, form[at], callee, site);
  for (const auto& [part, value] : results) {
    if (value) load(builder, builder.in_frame(part.offset), access_to(part), {*value});
  }
}

void lower_bar(Form& form, RoutineBuilder& builder) {
  if (form.take("warp") && form.take("sync")) {
    builder.wait_for(builder.input(form[0], ptx::Type::b32));
    return;
  }
  form.take("cta");
  form.take("aligned");
  const auto arrival = form.take_one_of({"arrive", "sync", "red"});
  if (!arrival) throw Unsupported();
  const bool votes = static_cast<steps::Arrival>(*arrival) == steps::Arrival::vote;
  const size_t first = votes ? 1 : 0;
  const Value zero = builder.constant(0);
  const bool has_count = form.operand_count() > 2 * first + 1;
  builder.emit(
      {.step = {.run = steps::barrier, .number = static_cast<int64_t>(*arrival)}, .parks = true},
      {},
      {{builder.input(form[first], ptx::Type::u32), Width::narrow},
       {has_count ? builder.input(form[first + 1], ptx::Type::u32) : zero, Width::narrow},
       {votes ? builder.input(form[form.operand_count() - 1], ptx::Type::pred) : zero,
        Width::predicate}});
  if (!votes) return;
  const Value ayes = builder.temporary(Width::narrow);
  const Value noes = builder.temporary(Width::narrow);
  builder.emit({.step = {steps::barrier_votes}}, {{ayes, Width::narrow}, {noes, Width::narrow}},
               {});
  form.take_type();
  const Value out = builder.output(form[0]);
  if (form.take("popc")) {
    builder.move(out, ayes);
  } else if (form.take("or")) {
    builder.less(out, zero, ayes, ptx::Type::u32, false);
  } else if (form.take("and")) {
    builder.less(out, zero, noes, ptx::Type::u32, true);
  } else {
    throw Unsupported();
  }
}

void lower_alloca(Form& form, RoutineBuilder& builder) {
  constexpr uint64_t most_alignment = 1 << 16U;
  const ptx::Type type = form.take_type();
  const uint64_t alignment = form.operand_count() > 2 ? std::max<uint64_t>(form[2].bits, 8) : 8;
  if (!std::has_single_bit(alignment) || alignment > most_alignment) throw Unsupported();
  builder.emit({.step = {.run = steps::allocate_local, .number = static_cast<int64_t>(alignment)}},
               {{builder.output(form[0]), Width::wide}},
               {{builder.input(form[1], type), Width::wide}});
}

void lower_stacksave(Form& form, RoutineBuilder& builder) {
  form.take_type();
  builder.move(builder.output(form[0]), builder.special(steps::Special::stack_top, Width::wide));
}

void lower_stackrestore(Form& form, RoutineBuilder& builder) {
  builder.emit({.step = {steps::restore_stack}}, {},
               {{builder.input(form[0], form.take_type()), Width::wide}});
}

constexpr auto control_lowerings = std::to_array<OwnLowering>({
    {"bra", lower_bra},
    {"brx", lower_brx},
    {"call", lower_call},
    {"ret", lower_ret},
    {"exit", lower_exit},
    {"trap", lower_trap},
    {"brkpt", lower_brkpt},
    {"pmevent", lower_pmevent},
    {"nanosleep", lower_nanosleep},
    {"bar", lower_bar},
    {"barrier", lower_bar},
    {"alloca", lower_alloca},
    {"stacksave", lower_stacksave},
    {"stackrestore", lower_stackrestore},
});

}  // namespace

bool accepts(const ptx::Function& function, const CallSite& site) {
  const auto fit = [](const std::vector<FramePart>& given,
                      const std::vector<ptx::Variable>& declared) {
    return std::ranges::equal(given, declared, {}, &FramePart::size, &ptx::Variable::size);
  };
  return !function.is_kernel && fit(site.arguments, function.parameters) &&
         (site.results.empty() || fit(site.results, function.results));
}

std::span<const OwnLowering> control_instructions() { return control_lowerings; }

}  // namespace kp::engine
