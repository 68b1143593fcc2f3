#pragma once

#include "backends/cpu/engine/builder.hpp"

/// What the lowerings of this folder share.
namespace kp::engine::arithmetic {

using ptx::Type;

inline void require(bool condition) {
  if (!condition) throw Unsupported();
}

template <class Choice>
Choice required(std::optional<Choice> choice) {
  if (!choice) throw Unsupported();
  return *choice;
}

constexpr bool is_wide(Type type) { return ptx::size_of(type) == 8; }
constexpr Width width_for(Type type) { return is_wide(type) ? Width::wide : Width::narrow; }
constexpr bool is_integer(Type type) {
  return type != Type::pred && type != Type::b128 && !ptx::is_float(type);
}
constexpr bool is_half(Type type) { return type >= Type::f16 && type <= Type::bf16x2; }
constexpr bool is_bfloat(Type type) { return type == Type::bf16 || type == Type::bf16x2; }
constexpr bool is_pair(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }

/// Takes an integer type of 16, 32 or 64 bits.
inline Type take_integer(Form& form) {
  const Type type = form.take_type();
  require(is_integer(type) && ptx::size_of(type) > 1);
  return type;
}

/// Takes an integer type of 32 bits.
inline Type take_word(Form& form) {
  const Type type = take_integer(form);
  require(ptx::size_of(type) == 4);
  return type;
}

/// An integer whose register is filled with its sign or with zeros, if it has fewer than 32 bits.
Value extended(Builder& builder, Value value, Type type);
/// The step that does so; null for a type that fills its register.
const Elementwise* extension_of(Type type);

/// The operands of an instruction, of which the first is its output.
class Operands {
 public:
  Operands(const Form& form, Builder& builder, size_t count) : form_(form), builder_(builder) {
    require(form.operand_count() == count);
  }

  [[nodiscard]] Value out() const { return builder_.output(form_[0]); }
  [[nodiscard]] Value in(size_t index, Type type) const {
    return builder_.input(form_[index], type);
  }
  [[nodiscard]] Value extended(size_t index, Type type) const {
    return arithmetic::extended(builder_, in(index, type), type);
  }
  [[nodiscard]] std::optional<uint64_t> literal(size_t index) const {
    if (form_[index].kind != ptx::Operand::Kind::integer) return std::nullopt;
    return form_[index].bits;
  }
  /// Ends the instruction with a step that writes its output.
  void give(const Elementwise& operation, std::initializer_list<Value> inputs) const {
    builder_.compute(operation, out(), inputs);
  }

 private:
  const Form& form_;
  Builder& builder_;
};

/// Builder::compute, for as many inputs as the operation has, up to three.
inline void compute(Builder& builder, const Elementwise& operation, Value out,
                    const std::array<Value, 3>& in) {
  if (operation.arity == 1) return builder.compute(operation, out, {in[0]});
  if (operation.arity == 2) return builder.compute(operation, out, {in[0], in[1]});
  builder.compute(operation, out, {in[0], in[1], in[2]});
}

/// Lowers an instruction that is one operation on integers of one type.
inline void apply(const Form& form, Builder& builder, const Elementwise& operation, Type type) {
  const Operands operands(form, builder, operation.arity + 1U);
  std::array<Value, 3> in{};
  for (size_t index = 0; index < operation.arity; ++index)
    in[index] = operands.extended(index + 1, type);
  compute(builder, operation, operands.out(), in);
}

/// `Family::of<T>` for the unsigned T that is as wide as a register of the type.
template <class Family>
const Elementwise& by_width(Type type) {
  return is_wide(type) ? vectorised<Family::template of<uint64_t>>
                       : vectorised<Family::template of<uint32_t>>;
}

/// `Family::of<T>` for the T that an integer of the type is, once it has been extended.
template <class Family>
const Elementwise& by_sign(Type type) {
  if (!ptx::is_signed(type)) return by_width<Family>(type);
  return is_wide(type) ? vectorised<Family::template of<int64_t>>
                       : vectorised<Family::template of<int32_t>>;
}

template <class T>
constexpr uint32_t bit_count = 8 * sizeof(T);

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

}  // namespace kp::engine::arithmetic
