#pragma once

#include "engine/core/code.hpp"
#include "engine/lowering/budget.hpp"
#include "engine/lowering/symbols.hpp"

namespace kp::engine {

/// Makes the Code of one kernel: a routine for it, and for each function that it may call.
class CodeBuilder {
 public:
  CodeBuilder(Symbols& linked, Kernel& own) : symbols(linked), kernel(own) {}
  /// Fills in the kernel's code and sizes, or its obstacle.
  void build(const Symbols::Symbol& entry);

  /// The routine of a function that the one in hand calls. It gets its steps later.
  const Routine& callee(const Symbols::Symbol& function);
  /// Adds every function that a call through a pointer, with these arguments, may reach.
  void add_callees_like(const CallSite& site);
  /// Of a shared variable with a size.
  uint32_t shared_address(const ptx::Variable& variable);
  void align_dynamic_shared(uint32_t alignment);
  uint32_t place(const Place& place);

  Symbols& symbols;
  Kernel& kernel;
  Budget budget;
  const std::shared_ptr<Code> code = std::make_shared<Code>();

 private:
  struct Entry {
    const Symbols::Symbol* function;
    std::vector<size_t> callees;
  };

  size_t routine_of(const Symbols::Symbol& function);
  [[nodiscard]] std::string first_obstacle() const;

  std::vector<Entry> entries_;  ///< as Code::routines
  std::map<const Symbols::Symbol*, size_t> indices_;
  size_t in_hand_ = 0;
  std::map<const char*, uint32_t> shared_;  ///< by where the variable is declared
  uint32_t dynamic_alignment_ = 16;
};

/// Demangled, without its parameters.
std::string plain_name(std::string_view symbol);

}  // namespace kp::engine
