#pragma once

#include "ptx/syntax.hpp"
#include "ptx/tokens.hpp"

/// Constant expressions, which have C's operators and are worked out in 64 bits.
namespace kp::ptx {

struct Constant {
  [[nodiscard]] bool is_integer() const { return kind == Operand::Kind::integer; }
  [[nodiscard]] double as_double() const;

  Operand::Kind kind = Operand::Kind::integer;  ///< or float32, or float64
  bool is_unsigned = false;
  uint64_t bits = 0;
};

/// Whether a name is in view. `WARP_SZ` is a constant.
bool at_name(const Tokens& tokens);

Constant read_constant(Tokens& tokens);
/// The `+4*8-1` that may follow a name; else 0.
uint64_t read_offset(Tokens& tokens);
/// An integer expression, which is a count of `things`.
uint64_t read_count(Tokens& tokens, uint64_t limit, std::string_view things);
/// One integer literal, with no operator.
uint32_t read_literal(Tokens& tokens);

}  // namespace kp::ptx
