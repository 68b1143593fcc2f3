#include "ptx/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "ptx/constant.hpp"

namespace kp::ptx {
namespace {

constexpr size_t max_dimensions = 32;

uint32_t read_alignment(Tokens& tokens) {
  const uint32_t alignment = read_literal(tokens);
  if (!std::has_single_bit(alignment)) tokens.refuse("an alignment is not a power of two");
  tokens.check_limit(alignment, max_alignment, "bytes of alignment");
  return alignment;
}

/// Reads the directives between a state space and a name. An opaque type leaves no elements.
Variable read_qualifiers(Tokens& tokens, Space space) {
  Variable variable;
  variable.space = space;
  uint32_t alignment = 0;
  bool has_type = false;
  while (tokens.kind() == Tokens::Kind::directive) {
    const std::string_view word = tokens.peek().substr(1);
    if (word == "attribute") {
      variable.is_managed = take_attributes(tokens) || variable.is_managed;
      continue;
    }
    if (const auto type = type_named(word)) {
      variable.type = *type;
      has_type = true;
    } else if (word == "texref" || word == "surfref" || word == "samplerref") {
      variable.elements = variable.points_to ? 1 : 0;
      has_type = true;
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.vector = static_cast<uint32_t>(word[1] - '0');
    } else if (word != "align" && word != "ptr") {
      tokens.refuse_instead_of("a type");
    }
    tokens.take();
    if (word == "ptr") variable.points_to = take_state_space(tokens).value_or(Space::generic);
    if (word != "align") continue;
    // After `.ptr`, it is the alignment of what is pointed to.
    const uint32_t stated = read_alignment(tokens);
    if (!variable.points_to) alignment = stated;
  }
  if (!has_type) tokens.refuse_instead_of("a type");
  variable.alignment =
      alignment != 0 ? alignment : std::max(size_of(variable.type) * variable.vector, 1U);
  return variable;
}

void multiply_elements(const Tokens& tokens, Variable& variable, uint64_t factor) {
  const uint64_t so_far = std::max({variable.size(), variable.elements, uint64_t{1}});
  const uint64_t size = factor > max_variable_size / so_far ? UINT64_MAX : so_far * factor;
  tokens.check_limit(size, max_variable_size, "bytes in a variable");
  variable.elements *= factor;
}

/// Reads a name and its dimensions, which it gives. A first one that is open is 0, and is not
/// counted in the elements yet.
std::vector<uint64_t> read_declarator(Tokens& tokens, Variable& variable) {
  variable.name = tokens.take(Tokens::Kind::word, "a name");
  if (tokens.take_if('<')) {
    variable.numbered = read_literal(tokens);
    tokens.check_limit(variable.numbered, max_registers, "registers in a declaration");
    tokens.expect('>');
  }
  std::vector<uint64_t> shape;
  while (tokens.take_if('[')) {
    const uint64_t length =
        tokens.at(']') ? 0 : read_count(tokens, max_variable_size, "bytes in a variable");
    if (length == 0 && !shape.empty()) tokens.refuse("only an array's first dimension may be open");
    if (length != 0) multiply_elements(tokens, variable, length);
    shape.push_back(length);
    tokens.check_limit(shape.size(), max_dimensions, "dimensions");
    tokens.expect(']');
  }
  variable.is_array = !shape.empty();
  return shape;
}

/// Reads `a+4` or `generic(a)+4`.
Relocation read_address(Tokens& tokens) {
  Relocation relocation;
  relocation.symbol = tokens.take();
  if (relocation.symbol == "generic" && tokens.take_if('(')) {
    relocation.symbol = tokens.take(Tokens::Kind::word, "a name");
    relocation.addend = static_cast<int64_t>(read_offset(tokens));
    tokens.expect(')');
  }
  relocation.addend =
      static_cast<int64_t>(static_cast<uint64_t>(relocation.addend) + read_offset(tokens));
  return relocation;
}

/// Which byte a mask such as 0xFF00 picks.
uint8_t masked_byte(const Tokens& tokens, const Constant& mask) {
  for (uint8_t byte = 0; byte < 8; ++byte) {
    if (mask.is_integer() && mask.bits == uint64_t{0xFF} << (8U * byte)) return byte;
  }
  tokens.refuse("a mask must pick one byte");
}

uint64_t bits_as(const Tokens& tokens, const Constant& value, Type type) {
  if (value.is_integer() && !is_float(type)) return value.bits;
  if (type == Type::f64 || type == Type::b64) return std::bit_cast<uint64_t>(value.as_double());
  if (type != Type::f32 && type != Type::b32) {
    tokens.refuse(fmt::format("an initial value does not suit the type .{}",
                              type_names[static_cast<size_t>(type)]));
  }
  if (value.kind == Operand::Kind::float32) return value.bits;
  return std::bit_cast<uint32_t>(static_cast<float>(value.as_double()));
}

void read_initial_value(Tokens& tokens, Variable& variable) {
  const uint32_t size = size_of(variable.type);
  const size_t offset = variable.initial.size();
  variable.initial.resize(offset + size);

  std::optional<Relocation> address;
  Constant value;
  const auto read_either = [&] {
    if (at_name(tokens)) {
      address = read_address(tokens);
    } else {
      value = read_constant(tokens);
    }
  };
  read_either();
  std::optional<uint8_t> byte;
  if (!address && tokens.take_if('(')) {
    byte = masked_byte(tokens, value);
    read_either();
    value.bits = (value.bits >> (8U * *byte)) & 0xFFU;
    tokens.expect(')');
  }
  if (address) {
    address->offset = offset;
    address->first_byte = byte.value_or(0);
    address->size = static_cast<uint8_t>(byte ? 1 : std::min(size, 8U));
    variable.relocations.push_back(*address);
  } else {
    const uint64_t bits = bits_as(tokens, value, variable.type);
    std::memcpy(&variable.initial[offset], &bits, std::min(size, 8U));
  }
}

/// Gives the number of items in its braces. A short row leaves no gap before the next, as with
/// NVIDIA's assembler.
uint64_t read_row(Tokens& tokens, Variable& variable, std::span<const uint64_t> shape) {
  if (shape.empty()) {
    read_initial_value(tokens, variable);
    return 1;
  }
  tokens.expect('{');
  uint64_t count = 0;
  for (; !tokens.take_if('}'); ++count) {
    if (count > 0) tokens.expect(',');
    if (count == shape[0] && count > 0)
      tokens.refuse(fmt::format("{} has too many initial values", variable.name));
    read_row(tokens, variable, shape.subspan(1));
  }
  return count;
}

}  // namespace

std::optional<Linkage> take_linkage(Tokens& tokens) {
  if (tokens.take_if(".visible")) return Linkage::visible;
  if (tokens.take_if(".extern")) return Linkage::external;
  if (tokens.take_if(".weak") || tokens.take_if(".common")) return Linkage::weak;
  return std::nullopt;
}

std::optional<Space> take_state_space(Tokens& tokens) {
  if (tokens.take_if(".reg")) return Space::reg;
  if (tokens.take_if(".param")) return Space::param;
  if (tokens.take_if(".global")) return Space::global;
  if (tokens.take_if(".const")) return Space::constant;
  if (tokens.take_if(".shared")) return Space::shared;
  if (tokens.take_if(".local")) return Space::local;
  return std::nullopt;
}

bool take_attributes(Tokens& tokens) {
  if (!tokens.take_if(".attribute")) return false;
  tokens.expect('(');
  bool is_managed = false;
  for (size_t open = 1; open > 0;) {
    const std::string_view token = tokens.take();
    open = open + (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    is_managed = is_managed || token == ".managed";
  }
  return is_managed;
}

Variable read_parameter(Tokens& tokens) {
  if (tokens.peek() != ".param" && tokens.peek() != ".reg") tokens.refuse_instead_of("'.param'");
  Variable parameter = read_qualifiers(tokens, tokens.take() == ".reg" ? Space::reg : Space::param);
  const auto shape = read_declarator(tokens, parameter);
  if (!shape.empty() && shape[0] == 0) parameter.elements = 0;
  return parameter;
}

std::vector<Variable> read_variables(Tokens& tokens, Space space, Linkage linkage) {
  Variable common = read_qualifiers(tokens, space);
  common.linkage = linkage;
  std::vector<Variable> variables;
  if (common.elements == 0) {
    tokens.skip_statement();
    return variables;
  }
  do {
    Variable& variable = variables.emplace_back(common);
    std::vector<uint64_t> shape = read_declarator(tokens, variable);
    const bool is_open = variable.is_array && shape[0] == 0;
    if (variable.vector > 1) shape.push_back(variable.vector);
    uint64_t rows = 0;
    if (tokens.take_if('=')) {
      if (variable.type == Type::pred) tokens.refuse("a predicate has an initial value");
      rows = read_row(tokens, variable, shape);
    }
    if (is_open) multiply_elements(tokens, variable, rows);
  } while (tokens.take_if(','));
  tokens.expect(';');
  return variables;
}

}  // namespace kp::ptx
