#include "ptx/constant.hpp"
#include "ptx/reader.hpp"
#include "ptx/variables.hpp"

namespace kp::ptx {
namespace {

/// Reads the operands of one instruction.
class OperandReader {
 public:
  OperandReader(Tokens& tokens, std::string_view instruction)
      : tokens_(tokens), instruction_(instruction) {}

  std::vector<Operand> read_until(char closer) {
    std::vector<Operand> operands;
    if (closer == ';') operands.reserve(4);
    while (!tokens_.take_if(closer)) {
      if (!operands.empty() && !tokens_.take_if(','))
        tokens_.refuse_instead_of(std::string("',' or '") + closer + "'");
      operands.push_back(read_pair());
    }
    return operands;
  }

 private:
  Operand read_pair() {
    Operand first = read_single();
    if (!tokens_.take_if('|')) return first;
    Operand pair;
    pair.kind = Operand::Kind::pair;
    pair.parts.push_back(std::move(first));
    pair.parts.push_back(read_single());
    return pair;
  }

  Operand read_single() {
    if (at_name(tokens_)) return read_name();
    if (tokens_.take_if('[')) return read_group(Operand::Kind::address, ']');
    if (tokens_.take_if('{')) return read_group(Operand::Kind::vector, '}');
    // Anywhere else, a parenthesis starts a constant expression.
    if (instruction_ == "call" && tokens_.take_if('(')) return read_group(Operand::Kind::list, ')');
    if (take_negation()) {
      Operand negated = read_name();
      negated.negated = true;
      return negated;
    }
    const Constant constant = read_constant(tokens_);
    Operand literal;
    literal.kind = constant.kind;
    literal.bits = constant.bits;
    return literal;
  }

  /// Takes a `!` or a `-` that comes before a name.
  bool take_negation() {
    if (!tokens_.at('!') && !tokens_.at('-')) return false;
    Tokens further = tokens_;
    further.take();
    if (!at_name(further)) return false;
    tokens_ = further;
    return true;
  }

  Operand read_name() {
    Operand operand;
    const std::string_view name = tokens_.take();
    if (name == "_") return operand;
    if (tokens_.take_if('[')) {
      operand = read_group(Operand::Kind::element, ']');
      if (operand.parts.size() != 1) tokens_.refuse("an array has more than one index");
    } else {
      operand.kind = Operand::Kind::name;
      read_selector(operand);
    }
    operand.name = name;
    operand.bits = read_offset(tokens_);
    return operand;
  }

  void read_selector(Operand& operand) {
    if (tokens_.kind() == Tokens::Kind::directive) operand.selector = tokens_.take().substr(1);
  }

  Operand read_group(Operand::Kind kind, char closer) {
    const Tokens::Level level(tokens_);
    if (kind != Operand::Kind::list && tokens_.at(closer)) tokens_.refuse_instead_of("an operand");
    Operand group;
    group.kind = kind;
    group.parts = read_until(closer);
    if (kind == Operand::Kind::address) read_selector(group);
    if (kind == Operand::Kind::vector) {
      const bool is_matrix = instruction_.ends_with("mma") || instruction_.starts_with("tcgen");
      tokens_.check_limit(group.parts.size(), is_matrix ? max_fragment_parts : max_vector_parts,
                          "parts in a vector");
    }
    return group;
  }

  Tokens& tokens_;
  std::string_view instruction_;
};

class BodyReader {
 public:
  explicit BodyReader(const Function& function) : tokens_(function.body, function.body_line) {}

  Body read() && {
    tokens_.expect('{');
    for (uint32_t scopes = 0;;) {
      if (tokens_.take_if('{')) {
        tokens_.check_limit(++scopes, max_nesting, "levels of nesting");
        body_.statements.emplace_back(OpenScope{});
      } else if (tokens_.take_if('}')) {
        if (scopes-- == 0) return std::move(body_);
        body_.statements.emplace_back(CloseScope{});
      } else if (tokens_.kind() == Tokens::Kind::directive) {
        read_directive();
      } else if (!tokens_.take_if(';')) {
        read_instruction_or_label();
      }
    }
  }

 private:
  /// A file, a line and a column.
  using Position = std::array<uint32_t, 3>;

  void read_directive() {
    if (tokens_.take_if(".loc")) return read_location();
    const Linkage linkage = take_linkage(tokens_).value_or(Linkage::internal);
    if (const auto space = take_state_space(tokens_)) {
      for (Variable& variable : read_variables(tokens_, *space, linkage))
        body_.statements.emplace_back(std::move(variable));
    } else if (tokens_.take_if(".pragma") || tokens_.take_if(".func")) {
      tokens_.skip_statement();
    } else {
      tokens_.refuse_instead_of("an instruction or a declaration");
    }
  }

  Position read_position() {
    Position position{};
    for (uint32_t& number : position) number = read_literal(tokens_);
    return position;
  }

  uint32_t add_source_line(const Position& position, std::optional<uint32_t> inlined_at) {
    body_.source_lines.push_back({position[0], position[1], inlined_at});
    return latest_at_[position] = static_cast<uint32_t>(body_.source_lines.size() - 1);
  }

  /// `inlined_at` names the latest `.loc` of that position, which may itself have been inlined.
  void read_location() {
    const Position position = read_position();
    std::optional<uint32_t> inlined_at;
    while (tokens_.take_if(',')) {
      if (tokens_.take_if("function_name")) {
        tokens_.take();
        read_offset(tokens_);
        continue;
      }
      if (!tokens_.take_if("inlined_at")) tokens_.refuse_instead_of("'inlined_at'");
      const Position caller = read_position();
      const auto known = latest_at_.find(caller);
      inlined_at = known != latest_at_.end() ? known->second : add_source_line(caller, {});
    }
    source_line_ = add_source_line(position, inlined_at);
  }

  void read_labelled(std::string_view label) {
    if (tokens_.take_if(".callprototype") || tokens_.take_if(".calltargets"))
      return tokens_.skip_statement();
    if (!tokens_.take_if(".branchtargets")) {
      body_.statements.emplace_back(Label{label});
      return;
    }
    BranchTargets targets{label, {}};
    do {
      targets.labels.push_back(tokens_.take(Tokens::Kind::word, "a label"));
    } while (tokens_.take_if(','));
    tokens_.expect(';');
    body_.statements.emplace_back(std::move(targets));
  }

  void read_instruction_or_label() {
    Instruction instruction;
    instruction.line = tokens_.line();
    instruction.source_line = source_line_;
    if (tokens_.take_if('@')) {
      Operand& guard = instruction.guard.emplace();
      guard.kind = Operand::Kind::name;
      guard.negated = tokens_.take_if('!');
      guard.name = tokens_.take(Tokens::Kind::word, "a predicate");
    }
    instruction.name = tokens_.take(Tokens::Kind::word, "an instruction");
    if (!instruction.guard && tokens_.take_if(':')) return read_labelled(instruction.name);
    std::array<std::string_view, max_modifiers> modifiers;
    size_t count = 0;
    for (; tokens_.kind() == Tokens::Kind::directive; ++count) {
      tokens_.check_limit(count + 1, max_modifiers, "modifiers on an instruction");
      modifiers[count] = tokens_.take().substr(1);
    }
    instruction.modifiers.assign(modifiers.data(), modifiers.data() + count);
    const std::string_view last = count > 0 ? modifiers[count - 1] : instruction.name;
    instruction.spelling = {instruction.name.begin(), last.end()};
    instruction.operands = OperandReader(tokens_, instruction.name).read_until(';');
    body_.statements.emplace_back(std::move(instruction));
  }

  Tokens tokens_;
  Body body_;
  std::optional<uint32_t> source_line_;
  std::map<Position, uint32_t> latest_at_;  ///< an index of body_.source_lines
};

}  // namespace

Body read_body(const Function& function) {
  return function.body.empty() ? Body() : BodyReader(function).read();
}

}  // namespace kp::ptx
