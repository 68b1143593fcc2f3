#include "backends/cpu/engine/lowering/symbols.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "backends/cpu/engine/core/code.hpp"
#include "ptx/reader.hpp"
#include "support/error.hpp"

namespace kp::engine {
namespace {

std::string_view name_of(const Symbols::Symbol& symbol) {
  return symbol.variable ? symbol.variable->name : symbol.function->name;
}

ptx::Linkage linkage_of(const Symbols::Symbol& symbol) {
  return symbol.variable ? symbol.variable->linkage : symbol.function->linkage;
}

void allocate_variable(Symbols::Symbol& symbol) {
  const ptx::Variable& variable = *symbol.variable;
  if (variable.space != ptx::Space::global && variable.space != ptx::Space::constant) return;
  // A GPU aligns each so much, and kernels come to count on it.
  constexpr size_t least_alignment = 256;
  const size_t alignment = std::max<size_t>(variable.alignment, least_alignment);
  size_t room = variable.size() + alignment;
  symbol.allocation.reset(std::calloc(room, 1));
  void* start = symbol.allocation.get();
  if (!start) {
    fail(KP_LIBRARY_ERROR, "the host has no memory for the {} bytes of the variable {}",
         variable.size(), variable.name);
  }
  std::align(alignment, variable.size(), start, room);
  symbol.bytes = {static_cast<std::byte*>(start), variable.size()};
  symbol.known = KnownMemory(start, variable.size(), variable.space == ptx::Space::global);
}

}  // namespace

void Symbols::Free::operator()(void* memory) const { std::free(memory); }

bool Symbols::Symbol::is_defined() const {
  return variable ? variable->linkage != ptx::Linkage::external : !function->body.empty();
}

uint64_t Symbols::Symbol::address() const {
  return function ? function_window + reinterpret_cast<uint64_t>(this)
                  : reinterpret_cast<uint64_t>(bytes.data());
}

Symbols::Symbols(std::vector<std::string> texts) : texts_(std::move(texts)) {
  modules_.reserve(texts_.size());
  for (const std::string& text : texts_) {
    const size_t index = modules_.size();
    const ptx::Module& module = modules_.emplace_back(ptx::read_module(text));
    for (const ptx::Variable& variable : module.variables) symbols_.push_back({index, &variable});
    for (const ptx::Function& function : module.functions)
      symbols_.push_back({index, nullptr, &function});
  }
  link();
  for (Symbol& symbol : symbols_) {
    if (symbol.variable && symbol.is_defined() && find(name_of(symbol), symbol.module) == &symbol)
      allocate_variable(symbol);
  }
  for (const Symbol& symbol : symbols_) initialise(symbol);
}

/// A name that is not internal stands for its first strong definition, or else its first weak one.
void Symbols::link() {
  const auto strength = [](const Symbol* symbol) {
    return !symbol->is_defined() ? 0 : (linkage_of(*symbol) == ptx::Linkage::weak ? 1 : 2);
  };
  Names shared;
  for (Symbol& symbol : symbols_) {
    if (linkage_of(symbol) == ptx::Linkage::internal) continue;
    Symbol*& best = shared[name_of(symbol)];
    if (!best || strength(&symbol) > strength(best)) best = &symbol;
  }
  names_.resize(modules_.size());
  for (Symbol& symbol : symbols_) {
    const bool is_own = linkage_of(symbol) == ptx::Linkage::internal || strength(&symbol) == 2;
    Symbol*& meaning = names_[symbol.module][name_of(symbol)];
    if (!meaning || !meaning->is_defined()) meaning = is_own ? &symbol : shared[name_of(symbol)];
  }
  for (size_t index = 0; index < modules_.size(); ++index) {
    for (const auto& [alias, name] : modules_[index].aliases) {
      if (const auto found = names_[index].find(name); found != names_[index].end())
        names_[index].insert_or_assign(alias, +found->second);
    }
  }
}

const Symbols::Symbol* Symbols::find(std::string_view name, size_t module) const {
  if (module >= names_.size()) return nullptr;
  const auto found = names_[module].find(name);
  return found == names_[module].end() ? nullptr : found->second;
}

const Symbols::Symbol* Symbols::find_defined(std::string_view name, size_t module) const {
  const Symbol* found = find(name, module);
  for (size_t other = 0; other < names_.size() && !(found && found->is_defined()); ++other)
    found = find(name, other);
  return found && found->is_defined() ? found : nullptr;
}

const Symbols::Symbol& Symbols::add_static(const ptx::Variable& variable, size_t module) {
  auto& [copy, symbol] = statics_[variable.name.data()];
  if (symbol.allocation) return symbol;
  copy = variable;
  symbol = {module, &copy};
  allocate_variable(symbol);
  initialise(symbol);
  return symbol;
}

/// Its bytes are zeros before.
void Symbols::initialise(const Symbol& symbol) const {
  if (symbol.bytes.empty()) return;
  const ptx::Variable& variable = *symbol.variable;
  std::copy_n(variable.initial.begin(), std::min(variable.initial.size(), symbol.bytes.size()),
              symbol.bytes.begin());
  for (const ptx::Relocation& relocation : variable.relocations) {
    const Symbol* target = find(relocation.symbol, symbol.module);
    if (!target || relocation.offset + relocation.size > symbol.bytes.size()) {
      fail(KP_LIBRARY_ERROR, "the PTX initialises {} with {}, which it does not declare",
           variable.name, relocation.symbol);
    }
    const uint64_t address = (target->address() + static_cast<uint64_t>(relocation.addend)) >>
                             (8U * relocation.first_byte);
    std::memcpy(&symbol.bytes[relocation.offset], &address, relocation.size);
  }
}

void Symbols::reset_variables() {
  const auto reset = [this](const Symbol& symbol) {
    std::ranges::fill(symbol.bytes, std::byte{0});
    initialise(symbol);
  };
  for (const Symbol& symbol : symbols_) reset(symbol);
  for (const auto& entry : statics_) reset(entry.second.second);
}

}  // namespace kp::engine
