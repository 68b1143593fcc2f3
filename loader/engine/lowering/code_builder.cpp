#include "engine/lowering/code_builder.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "engine/lowering/routine_builder.hpp"
#include "support/error.hpp"
#include "support/function_name.hpp"

namespace kp::engine {

std::string plain_name(std::string_view symbol) {
  const std::string text(symbol);
  const auto parts =
      text.starts_with("_Z") ? split_function(boost::core::demangle(text.c_str())) : std::nullopt;
  return parts ? parts->name : text;
}

void CodeBuilder::build(const Symbols::Symbol& entry) {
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

}  // namespace kp::engine
