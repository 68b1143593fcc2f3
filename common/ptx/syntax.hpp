#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ptx/type.hpp"

/// A PTX module as it is written. Every string_view points into the text that was read.
namespace kp::ptx {

struct Operand {
  enum class Kind : uint8_t {
    name,     ///< a register, a variable, a function or a label, plus the offset `bits`
    integer,  ///< `bits`, with any constant expression worked out
    float32,  ///< a 0f literal, as its `bits`
    float64,  ///< a 0d or a decimal literal, as the `bits` of a double
    sink,     ///< `_`
    address,  ///< `[a+4]` has one part, a name or an integer; `[t, {x, y}]` has more
    vector,   ///< `{a, b}`
    list,     ///< `(a, b)`, in a call
    pair,     ///< `a|b`
    element   ///< `a[i]`: the array's `name`, and one part, which counts elements
  };

  Kind kind = Kind::sink;
  bool negated = false;       ///< `!p`, or the `-a` of a video instruction
  std::string_view name;      ///< `%tid` of `%tid.x`
  std::string_view selector;  ///< `x` of `%tid.x`, `b3210` of `r.b3210`; else empty
  uint64_t bits = 0;
  std::vector<Operand> parts;
};

/// What a `.loc` says.
struct SourceLine {
  uint32_t file = 0;  ///< a key of Module::files
  uint32_t line = 0;
  std::optional<uint32_t> inlined_at;  ///< an earlier index of Body::source_lines
};

struct Instruction {
  std::optional<Operand> guard;             ///< `@p` or `@!p`
  std::string_view spelling;                ///< `ld.global.L2::128B.f32`
  std::string_view name;                    ///< `ld`
  std::vector<std::string_view> modifiers;  ///< `global`, `L2::128B`, `f32`
  std::vector<Operand> operands;
  uint32_t line = 0;                    ///< in the PTX text
  std::optional<uint32_t> source_line;  ///< an index of Body::source_lines
};

/// Where an initial value is the address of a variable or a function.
struct Relocation {
  uint64_t offset = 0;  ///< in the variable
  std::string_view symbol;
  int64_t addend = 0;
  uint8_t first_byte = 0;  ///< of the address: `0xFF00(a)` is 1 byte from byte 1
  uint8_t size = 8;
};

enum class Linkage : uint8_t { internal, visible, weak, external };

/// A variable, a parameter or registers. `.reg .b32 a, b;` gives two.
struct Variable {
  [[nodiscard]] uint64_t size() const { return uint64_t{size_of(type)} * vector * elements; }

  std::string_view name;
  Space space = Space::reg;
  Linkage linkage = Linkage::internal;  ///< `.common` is weak
  Type type = Type::b8;
  uint32_t vector = 1;     ///< 2 for `.v2`
  uint32_t alignment = 1;  ///< as stated, or else the natural one
  bool is_array = false;
  uint64_t elements = 1;           ///< of all its dimensions; 0 for `[]` with no initial value
  uint32_t numbered = 0;           ///< 5 for `%r<5>`, whose name is `%r`
  std::optional<Space> points_to;  ///< `.ptr` of a parameter
  bool is_managed = false;
  std::vector<std::byte> initial;  ///< its first bytes; the rest are zeros
  std::vector<Relocation> relocations;
};

struct Label {
  std::string_view name;
};
/// `name: .branchtargets a, b;`. `.callprototype`, `.calltargets` and `.pragma` give no statement.
struct BranchTargets {
  std::string_view name;
  std::vector<std::string_view> labels;
};
struct OpenScope {};
struct CloseScope {};
using Statement = std::variant<Instruction, Variable, Label, BranchTargets, OpenScope, CloseScope>;

/// What is between a function's outer braces. Its scopes are balanced.
struct Body {
  std::vector<Statement> statements;
  std::vector<SourceLine> source_lines;
};

/// A kernel or a device function.
struct Function {
  using Size = std::array<uint32_t, 3>;  ///< zeros if the directive is absent

  std::string_view name;
  bool is_kernel = false;
  Linkage linkage = Linkage::internal;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  Size max_threads{};       ///< `.maxntid`
  Size required_block{};    ///< `.reqntid`
  Size required_cluster{};  ///< `.reqnctapercluster`
  bool blocks_are_clusters = false;
  std::string_view body;  ///< with its braces; empty for a declaration
  uint32_t body_line = 0;
};

struct Module {
  std::string_view version;  ///< `9.0`
  std::string_view target;   ///< `sm_80`
  std::string_view toolkit;  ///< `13.0`; empty unless NVIDIA's compiler wrote it
  uint32_t address_size = 64;
  std::map<uint32_t, std::string> files;
  std::vector<Variable> variables;  ///< without `.texref`, `.surfref` and `.samplerref` ones
  std::vector<Function> functions;  ///< one for each name: its definition, if it has one
  std::map<std::string_view, std::string_view> aliases;  ///< `.alias`, to what each stands for
};

}  // namespace kp::ptx
