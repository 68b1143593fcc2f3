#pragma once

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>

#include "backends/cpu/engine/known_memory.hpp"
#include "ptx/syntax.hpp"

namespace kp::engine {

/// Linked modules: what each name outside a function stands for, and the variables' memory.
class Symbols {
 public:
  struct Free {
    void operator()(void* memory) const;
  };

  /// A variable or a function.
  struct Symbol {
    [[nodiscard]] bool is_defined() const;
    /// Of a function, a number that is no memory.
    [[nodiscard]] uint64_t address() const;

    size_t module = 0;
    const ptx::Variable* variable = nullptr;
    const ptx::Function* function = nullptr;
    std::span<std::byte> bytes;  ///< of a global or constant variable that is defined
    std::unique_ptr<void, Free> allocation;
    KnownMemory known;
  };

  explicit Symbols(std::vector<std::string> texts);

  /// As that module sees it; null if it is not declared there.
  [[nodiscard]] const Symbol* find(std::string_view name, size_t module) const;
  /// The first definition, in that module or else in any.
  [[nodiscard]] const Symbol* find_defined(std::string_view name, size_t module) const;
  [[nodiscard]] const std::deque<Symbol>& all() const { return symbols_; }
  [[nodiscard]] const ptx::Module& module(size_t index) const { return modules_[index]; }

  /// Gives memory to a global or constant variable that a function declares.
  const Symbol& add_static(const ptx::Variable& variable, size_t module);
  void reset_variables();

 private:
  using Names = std::unordered_map<std::string_view, Symbol*>;

  void link();
  void initialise(const Symbol& symbol) const;

  std::vector<std::string> texts_;
  std::vector<ptx::Module> modules_;
  std::deque<Symbol> symbols_;
  std::vector<Names> names_;                                         ///< by module
  std::map<const char*, std::pair<ptx::Variable, Symbol>> statics_;  ///< by place in the text
};

}  // namespace kp::engine
