#pragma once

#include <deque>
#include <unordered_map>

#include "backends/cpu/engine/builder.hpp"

namespace kp::engine {

/// What a name in a function stands for.
struct Meaning {
  enum class Kind : uint8_t {
    registers,
    in_frame,          ///< a local variable, or a parameter of a function or a call
    kernel_parameter,  ///< with its offset
    variable,          ///< shared; or else with its address
    function,          ///< with its address
    label,             ///< with its block
    branch_targets
  };

  Kind kind = Kind::registers;
  const ptx::Variable* declared = nullptr;
  uint64_t number = 0;        ///< an offset, an address or a block
  std::vector<Value> values;  ///< a register's elements, made when it is first used
  const ptx::BranchTargets* targets = nullptr;
};

/// The names that a function declares, from its outermost scope to the one in hand.
class Scopes {
 public:
  void open() { scopes_.emplace_back(); }
  void close() { scopes_.pop_back(); }

  void declare(std::string_view name, Meaning meaning) {
    const bool is_numbered = meaning.declared && meaning.declared->numbered > 0;
    (is_numbered ? scopes_.back().numbered : scopes_.back().names)[name] = std::move(meaning);
  }

  /// Null if there is none. It lasts as long as its scope.
  Meaning* find(std::string_view name) {
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      if (Meaning* found = scopes_[depth].find(name)) return found;
    }
    return nullptr;
  }

 private:
  struct Scope {
    Meaning* find(std::string_view name) {
      if (const auto found = names.find(name); found != names.end()) return &found->second;
      constexpr uint64_t most_scale = 1'000'000'000;
      uint64_t number = 0;
      std::string_view stem = name;
      for (uint64_t scale = 1; !numbered.empty() && !stem.empty() && scale < most_scale;
           scale *= 10) {
        const auto digit = static_cast<uint64_t>(stem.back() - '0');
        if (digit > 9) break;
        number += digit * scale;
        stem.remove_suffix(1);
        const auto family = numbered.find(stem);
        if (family != numbered.end() && number < family->second.declared->numbered &&
            (digit != 0 || scale == 1))
          return &(names[name] = family->second);
      }
      return nullptr;
    }

    std::unordered_map<std::string_view, Meaning> names;
    std::unordered_map<std::string_view, Meaning> numbered;  ///< `%r<5>`, by `%r`
  };

  std::deque<Scope> scopes_;
};

}  // namespace kp::engine
