// What the operands of a function's instructions stand for.
#include <fmt/format.h>

#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/lowering/routine_builder.hpp"

namespace kp::engine {
namespace {

using OperandKind = ptx::Operand::Kind;

constexpr std::string_view element_names = "xyzwrgba";

bool opposite(bool value) { return !value; }

uint64_t literal_bits(const ptx::Operand& operand, ptx::Type type) {
  using ptx::Type;
  const bool is_integer = operand.kind == OperandKind::integer;
  const bool is_single = operand.kind == OperandKind::float32;
  // ptxas does not convert a 0f literal to a double: it takes the bits.
  if (is_integer ? type != Type::f32 && type != Type::f64
                 : size_of(type) == (is_single ? 4 : 8) || (is_single && size_of(type) == 8))
    return operand.bits;
  auto number = std::bit_cast<double>(operand.bits);
  if (is_integer) number = static_cast<double>(static_cast<int64_t>(operand.bits));
  if (is_single) number = std::bit_cast<float>(static_cast<uint32_t>(operand.bits));
  if (type == Type::f64) return std::bit_cast<uint64_t>(number);
  const auto single = static_cast<float>(number);
  if (size_of(type) == 4) return std::bit_cast<uint32_t>(single);
  if (type == Type::f16) return float_to_half(single);
  if (type == Type::bf16) return float_to_bfloat(single);
  throw Unsupported();
}

}  // namespace

Meaning* RoutineBuilder::find(std::string_view name) {
  if (Meaning* own = in_hand_.scopes.find(name)) return own;
  if (const auto known = outside_.find(name); known != outside_.end()) return &known->second;
  const Symbols::Symbol* symbol = whole.symbols.find(name, module);
  if (!symbol) return nullptr;
  return &(outside_[name] = {symbol->function ? Meaning::Kind::function : Meaning::Kind::variable,
                             symbol->variable, symbol->address()});
}

const Meaning* RoutineBuilder::find(const ptx::Operand& operand) {
  return operand.kind == OperandKind::name ? find(operand.name) : nullptr;
}

uint32_t RoutineBuilder::label(std::string_view name) {
  const Meaning* meaning = find(name);
  if (!meaning || meaning->kind != Meaning::Kind::label)
    throw Obstacle{fmt::format("its PTX has no label {}", name)};
  return static_cast<uint32_t>(meaning->number);
}

/// A register of 128 bits is two of 64.
const std::vector<Value>& RoutineBuilder::values_of(Meaning& registers) {
  const ptx::Variable& declared = *registers.declared;
  const uint32_t count = declared.type == ptx::Type::b128 ? 2 : declared.vector;
  while (registers.values.size() < count) {
    registers.values.push_back(new_register(width_holding(declared.type)));
    draft_.values.back().bytes = static_cast<uint8_t>(std::clamp(size_of(declared.type), 1U, 8U));
  }
  return registers.values;
}

/// A scalar's selector belongs to a video instruction, which reads it itself.
Value RoutineBuilder::element_of(Meaning& registers, std::string_view selector) {
  const std::vector<Value>& values = values_of(registers);
  if (values.size() == 1) return values[0];
  const size_t index =
      selector.size() == 1 ? element_names.find(selector[0]) : element_names.size();
  if (index >= element_names.size() || index % 4 >= values.size()) throw Unsupported();
  return values[index % 4];
}

Value RoutineBuilder::literal(const ptx::Operand& operand, ptx::Type type) {
  return constant(literal_bits(operand, type), width_holding(type));
}

Value RoutineBuilder::input(const ptx::Operand& operand, ptx::Type type) {
  if (operand.kind >= OperandKind::integer && operand.kind <= OperandKind::float64)
    return operand.negated && type == ptx::Type::pred
               ? constant(operand.bits == 0 ? 1 : 0, Width::predicate)
               : literal(operand, type);
  const Location location = location_of(operand);
  const Value value = plus(location.base, location.offset);
  return operand.negated && type == ptx::Type::pred ? computed(vectorised<opposite>, {value})
                                                    : value;
}

Value RoutineBuilder::output(const ptx::Operand& operand) {
  if (operand.kind == OperandKind::sink) return sink;
  Meaning* meaning = operand.kind == OperandKind::name ? find(operand.name) : nullptr;
  if (!meaning || meaning->kind != Meaning::Kind::registers || operand.bits != 0)
    throw Unsupported();
  return element_of(*meaning, operand.selector);
}

std::vector<ptx::Operand> RoutineBuilder::elements(const ptx::Operand& operand) {
  if (operand.kind == OperandKind::vector) return operand.parts;
  if (operand.kind != OperandKind::name || !operand.selector.empty()) return {operand};
  size_t count = is_vector_register(operand.name) ? 4 : 1;
  if (Meaning* meaning = find(operand.name))
    count = meaning->kind == Meaning::Kind::registers ? values_of(*meaning).size() : 1;
  if (count > 4) throw Unsupported();
  std::vector<ptx::Operand> all(count, operand);
  for (size_t i = 0; count > 1 && i < count; ++i) all[i].selector = element_names.substr(i, 1);
  return all;
}

Location RoutineBuilder::in_frame(uint64_t offset) { return {frame_, offset, ptx::Space::local}; }

std::optional<Value> RoutineBuilder::parameter_register(const ptx::Operand& address,
                                                        const Access& access) {
  if (access.space != ptx::Space::param || address.parts.size() != 1) return std::nullopt;
  Meaning* meaning = find(address.parts[0].name);
  if (!meaning || meaning->kind != Meaning::Kind::registers ||
      meaning->declared->space != ptx::Space::param)
    return std::nullopt;
  if (address.parts[0].bits != 0 || access.count != 1) throw Unsupported();
  return values_of(*meaning)[0];
}

Value RoutineBuilder::named(Value address, const ptx::Variable& variable, uint64_t begin) {
  if (!whole.code->instruments) return address;
  const Width width = width_of(address);
  const Value copy = temporary(width);
  emit({.step = {steps::move(width)}, .is_pure = true, .variable = whole.variable(variable, begin)},
       {{copy, width}}, {{address, width}});
  return copy;
}

Location RoutineBuilder::location_of(const Meaning& meaning) {
  switch (meaning.kind) {
    case Meaning::Kind::in_frame:
      if (meaning.declared->space != ptx::Space::local) return in_frame(meaning.number);
      return {named(frame_, *meaning.declared, meaning.number), meaning.number, ptx::Space::local};
    case Meaning::Kind::kernel_parameter:
      return {special(steps::Special::parameters, Width::wide), meaning.number, ptx::Space::param};
    case Meaning::Kind::function: return {constant(meaning.number)};
    case Meaning::Kind::variable: break;
    default: throw Unsupported();
  }
  const ptx::Variable& variable = *meaning.declared;
  if (variable.space != ptx::Space::shared) {
    if (meaning.number == 0)
      throw Obstacle{fmt::format("it uses the variable {}, which is not defined", variable.name)};
    return {named(constant(meaning.number), variable, meaning.number), 0, ptx::Space::global};
  }
  if (variable.linkage != ptx::Linkage::external && variable.size() > 0) {
    const uint32_t address = whole.shared_address(variable);
    return {named(constant(address), variable, address), 0, ptx::Space::shared};
  }
  whole.align_dynamic_shared(variable.alignment);
  return {named(special(steps::Special::dynamic_shared, Width::narrow), variable, 0), 0,
          ptx::Space::shared};
}

/// Its space is generic unless it names a variable.
Location RoutineBuilder::location_of(const ptx::Operand& operand) {
  if (operand.kind == OperandKind::integer) return {constant(operand.bits)};
  if (operand.kind != OperandKind::name && operand.kind != OperandKind::element)
    throw Unsupported();
  Meaning* meaning = find(operand.name);
  if (!meaning) {
    const auto value = special_register(*this, operand);
    if (!value) throw Obstacle{fmt::format("it uses {}, which the CPU device lacks", operand.name)};
    return {*value, operand.bits};
  }
  if (meaning->kind == Meaning::Kind::registers && operand.kind == OperandKind::name) {
    if (meaning->declared->space == ptx::Space::param && instruction_->name != "call")
      throw Unsupported();
    return {element_of(*meaning, operand.selector), operand.bits};
  }
  Location location = location_of(*meaning);
  location.offset += operand.bits;
  if (operand.kind == OperandKind::name) return location;
  if (!meaning->declared) throw Unsupported();
  const Value sum = temporary(Width::wide);
  multiply(sum, input(operand.parts.at(0), ptx::Type::u64),
           constant(uint64_t{size_of(meaning->declared->type)} * meaning->declared->vector));
  add(sum, sum, location.base);
  location.base = sum;
  return location;
}

Location RoutineBuilder::locate(const ptx::Operand& operand, ptx::Space space) {
  const bool has_brackets = operand.kind == OperandKind::address;
  if (has_brackets ? operand.parts.size() != 1 : operand.kind != OperandKind::element)
    throw Unsupported();
  Location location = location_of(has_brackets ? operand.parts[0] : operand);
  if (location.space != ptx::Space::generic) return location;
  // The address of a function's parameter is a local one.
  location.space = space == ptx::Space::param && (!is_kernel() || !inlining_.empty())
                       ? ptx::Space::local
                       : space;
  return location;
}

Value RoutineBuilder::address(const ptx::Operand& operand, ptx::Space space) {
  const Location location = locate(operand, space);
  const Value value = plus(location.base, location.offset);
  if (space == ptx::Space::shared) return as(value, Width::narrow);
  return space == ptx::Space::generic ? plus(as(value, Width::wide), window_of(location.space))
                                      : value;
}

}  // namespace kp::engine
