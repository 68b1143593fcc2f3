#include "backends/cpu/engine/lowering/code_builder.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "backends/cpu/engine/check/instruments.hpp"
#include "backends/cpu/engine/lowering/routine_builder.hpp"
#include "ptx/reader.hpp"
#include "support/error.hpp"
#include "support/function_name.hpp"

namespace kp::engine {

std::string plain_name(std::string_view symbol) {
  const std::string text = without_static_prefix(std::string(symbol));
  const auto parts =
      text.starts_with("_Z") ? split_function(boost::core::demangle(text.c_str())) : std::nullopt;
  return parts ? parts->name : text;
}

void CodeBuilder::build(const Symbols::Symbol& entry) {
  if (mode != Mode::plain) code->instruments = std::make_shared<Instruments>();
  routine_of(entry);
  for (; in_hand_ < entries_.size(); ++in_hand_) {
    Routine& routine = code->routines[in_hand_];
    try {
      RoutineBuilder(*this, *entries_[in_hand_].function, routine).build();
    } catch (const Obstacle& obstacle) {
      routine.obstacle = obstacle.what();
    } catch (const Error& error) {
      routine.obstacle = error.what();
    }
  }
  kernel.obstacle = first_obstacle();
  if (!kernel.obstacle.empty()) return;
  if (code->instruments) code->instruments->link();
  code->dynamic_shared = aligned(reserved_shared + kernel.static_shared, dynamic_alignment_);
  kernel.local_bytes = code->routines.front().local_bytes;
  kernel.code = code;
}

/// A function that is only called through a pointer is a fault when that happens.
std::string CodeBuilder::first_obstacle() const {
  std::vector<bool> seen(entries_.size());
  for (std::vector<size_t> left{0}; !left.empty();) {
    const size_t index = left.back();
    left.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    if (!code->routines[index].obstacle.empty()) return code->routines[index].obstacle;
    left.insert(left.end(), entries_[index].callees.rbegin(), entries_[index].callees.rend());
  }
  return {};
}

size_t CodeBuilder::routine_of(const Symbols::Symbol& function) {
  const auto [entry, is_new] = indices_.try_emplace(&function, entries_.size());
  if (is_new) {
    entries_.push_back({&function});
    code->routines.emplace_back().name = plain_name(function.function->name);
  }
  return entry->second;
}

const Routine& CodeBuilder::callee(const Symbols::Symbol& function) {
  const size_t index = routine_of(function);
  entries_[in_hand_].callees.push_back(index);
  return code->routines[index];
}

void CodeBuilder::add_callees_like(const CallSite& site) {
  for (const Symbols::Symbol& symbol : symbols.all()) {
    budget.spend(Budget::step / 4 + site.arguments.size());
    if (symbol.function && symbol.is_defined() && accepts(*symbol.function, site))
      code->by_address[symbol.address()] = &code->routines[routine_of(symbol)];
  }
}

uint32_t CodeBuilder::shared_address(const ptx::Variable& variable) {
  constexpr uint64_t most = 1 << 24U;
  if (const auto known = shared_.find(variable.name.data()); known != shared_.end())
    return known->second;
  const uint32_t address = aligned(reserved_shared + kernel.static_shared, variable.alignment);
  if (address + variable.size() > most)
    throw Obstacle{fmt::format("its shared variable {} is too large", variable.name)};
  kernel.static_shared = address + static_cast<uint32_t>(variable.size()) - reserved_shared;
  return shared_[variable.name.data()] = address;
}

void CodeBuilder::align_dynamic_shared(uint32_t alignment) {
  dynamic_alignment_ = std::max(dynamic_alignment_, std::min(alignment, reserved_shared));
}

uint32_t CodeBuilder::place(const Place& place) {
  if (code->places.empty() || code->places.back() != place) code->places.push_back(place);
  return static_cast<uint32_t>(code->places.size() - 1);
}

uint32_t CodeBuilder::inlined_place(const Place& place) {
  const auto [entry, is_new] =
      inlined_places_.try_emplace({place.file.data(), place.line, place.caller});
  return is_new ? entry->second = this->place(place) : entry->second;
}

const ptx::Body* CodeBuilder::body_to_inline(const Symbols::Symbol& function) {
  constexpr size_t most_text = 8192;
  constexpr size_t most_statements = 100'000;
  if (mode != Mode::checked_and_inlined || inlined_statements_ > most_statements) return nullptr;
  const auto [entry, is_new] = small_bodies_.try_emplace(&function);
  if (is_new && function.is_defined() && function.function->body.size() <= most_text) {
    const auto needs_frame = [](const ptx::Statement& statement) {
      if (const auto* own = get_if<ptx::Variable>(&statement))
        return own->space == ptx::Space::local;
      const auto* instruction = get_if<ptx::Instruction>(&statement);
      return instruction && instruction->name == "alloca";
    };
    ptx::Body body = ptx::read_body(*function.function);
    if (std::ranges::none_of(body.statements, needs_frame)) entry->second = std::move(body);
  }
  if (!entry->second) return nullptr;
  inlined_statements_ += entry->second->statements.size();
  return &*entry->second;
}

uint32_t CodeBuilder::variable(const ptx::Variable& declared, uint64_t begin) {
  auto& all = code->instruments->variables;
  const auto [entry, is_new] = variables_.try_emplace(declared.name.data(), all.size());
  if (is_new) {
    std::string name = without_static_prefix(std::string(declared.name));
    if (name.starts_with("_Z")) name = boost::core::demangle(name.c_str());
    if (const size_t scope = name.rfind("::"); scope != std::string::npos) name.erase(0, scope + 2);
    const bool is_dynamic = declared.space == ptx::Space::shared && begin == 0;
    all.push_back({name, declared.space, begin, declared.size(), is_dynamic});
  }
  return entry->second;
}

}  // namespace kp::engine
