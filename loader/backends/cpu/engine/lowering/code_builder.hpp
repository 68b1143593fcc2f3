#pragma once

#include "backends/cpu/engine/core/code.hpp"
#include "backends/cpu/engine/lowering/budget.hpp"
#include "backends/cpu/engine/lowering/symbols.hpp"

namespace kp::engine {

/// Makes the Code of one kernel: a routine for it, and for each function that it may call.
class CodeBuilder {
 public:
  /// Unoptimised PTX calls a function for each intrinsic, so checked code inlines the small ones.
  enum class Mode : uint8_t { plain, checked, checked_and_inlined };

  CodeBuilder(Symbols& linked, Kernel& own, Mode its_mode = Mode::plain)
      : symbols(linked), kernel(own), mode(its_mode) {}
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
  /// For a call that the compiler has inlined, which many instructions name.
  uint32_t inlined_place(const Place& place);
  /// Null if the function should stay a call.
  const ptx::Body* body_to_inline(const Symbols::Symbol& function);
  /// Its index in Instruments::variables. `begin` is its address in its space, or in its frame.
  uint32_t variable(const ptx::Variable& declared, uint64_t begin);

  Symbols& symbols;
  Kernel& kernel;
  const Mode mode;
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
  std::map<const char*, uint32_t> variables_;  ///< likewise
  std::map<const Symbols::Symbol*, std::optional<ptx::Body>> small_bodies_;
  std::map<std::tuple<const char*, uint32_t, std::optional<uint32_t>>, uint32_t> inlined_places_;
  size_t inlined_statements_ = 0;
};

/// Demangled, without its parameters.
std::string plain_name(std::string_view symbol);

}  // namespace kp::engine
