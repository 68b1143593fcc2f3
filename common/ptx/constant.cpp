#include "ptx/constant.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>

namespace kp::ptx {
namespace {

constexpr int additive_precedence = 9;

Constant of_double(double value) {
  return {Operand::Kind::float64, false, std::bit_cast<uint64_t>(value)};
}
Constant of_integer(uint64_t bits, bool is_unsigned) {
  return {Operand::Kind::integer, is_unsigned, bits};
}
Constant of_truth(bool truth) { return of_integer(truth ? 1 : 0, false); }

template <class Number, class... Base>
bool parse_whole(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end();
}

std::optional<Constant> parse_literal(std::string_view text) {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  uint64_t bits = 0;
  if (prefix == 'f' || prefix == 'd') {
    if (text.size() != (prefix == 'f' ? 10 : 18) || !parse_whole(text.substr(2), bits, 16))
      return std::nullopt;
    return Constant{prefix == 'f' ? Operand::Kind::float32 : Operand::Kind::float64, false, bits};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    return parse_whole(text, value) ? std::optional(of_double(value)) : std::nullopt;
  }
  const bool has_suffix = text.ends_with('U');
  text.remove_suffix(has_suffix ? 1 : 0);
  int base = text[0] == '0' ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') {
    base = prefix == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  if (!parse_whole(text, bits, base)) return std::nullopt;
  return of_integer(bits, has_suffix || bits > INT64_MAX);
}

Constant take_literal(Tokens& tokens) {
  const Tokens before = tokens;
  const auto literal = parse_literal(tokens.take_number());
  if (!literal) before.refuse_instead_of("a number that fits 64 bits");
  return *literal;
}

uint64_t integer_of(const Tokens& tokens, const Constant& value) {
  if (!value.is_integer()) tokens.refuse("an integer was expected, not a floating-point number");
  return value.bits;
}

/// 0 unless a binary operator is in view.
int precedence_in_view(const Tokens& tokens) {
  if (tokens.kind() != Tokens::Kind::mark) return 0;
  const std::string_view mark = tokens.peek();
  const bool is_single = mark.size() == 1;
  switch (mark[0]) {
    case '*':
    case '/':
    case '%': return 10;
    case '+':
    case '-': return additive_precedence;
    case '<':
    case '>': return is_single || mark[1] == '=' ? 7 : 8;
    case '=':
    case '!': return is_single ? 0 : 6;
    case '&': return is_single ? 5 : 2;
    case '^': return 4;
    case '|': return is_single ? 3 : 1;
    default: return 0;
  }
}

template <class Number>
std::optional<Constant> compare(std::string_view mark, Number a, Number b) {
  if (mark == "<") return of_truth(a < b);
  if (mark == ">") return of_truth(a > b);
  if (mark == "<=") return of_truth(a <= b);
  if (mark == ">=") return of_truth(a >= b);
  if (mark == "==") return of_truth(a == b);
  if (mark == "!=") return of_truth(a != b);
  return std::nullopt;
}

Constant combine_floats(const Tokens& tokens, std::string_view mark, double a, double b) {
  if (const auto truth = compare(mark, a, b)) return *truth;
  switch (mark[0]) {
    case '+': return of_double(a + b);
    case '-': return of_double(a - b);
    case '*': return of_double(a * b);
    case '/': return of_double(a / b);
    default: tokens.refuse(fmt::format("'{}' needs integers", mark));
  }
}

Constant combine(const Tokens& tokens, std::string_view mark, Constant left, Constant right) {
  if (!left.is_integer() || !right.is_integer())
    return combine_floats(tokens, mark, left.as_double(), right.as_double());
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  const uint64_t a = left.bits;
  const uint64_t b = right.bits;
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  if (const auto truth = is_unsigned ? compare(mark, a, b) : compare(mark, signed_a, signed_b))
    return *truth;
  if (mark == "&&") return of_truth(a != 0 && b != 0);
  if (mark == "||") return of_truth(a != 0 || b != 0);
  if ((mark == "/" || mark == "%") && b == 0) tokens.refuse("a constant is divided by zero");
  switch (mark[0]) {
    case '+': return of_integer(a + b, is_unsigned);
    case '-': return of_integer(a - b, is_unsigned);
    case '*': return of_integer(a * b, is_unsigned);
    case '&': return of_integer(a & b, true);
    case '|': return of_integer(a | b, true);
    case '^': return of_integer(a ^ b, true);
    case '%': return of_integer(a % b, false);
    case '<': return of_integer(a << (b % 64), left.is_unsigned);
    case '>':
      if (left.is_unsigned) return of_integer(a >> (b % 64), true);
      return of_integer(static_cast<uint64_t>(signed_a >> (b % 64)), false);
    default:
      if (is_unsigned) return of_integer(a / b, true);
      return of_integer(signed_b == -1 ? 0 - a : static_cast<uint64_t>(signed_a / signed_b), false);
  }
}

Constant negative(Constant value) {
  if (value.is_integer()) return of_integer(0 - value.bits, value.is_unsigned);
  value.bits ^= uint64_t{1} << (value.kind == Operand::Kind::float32 ? 31U : 63U);
  return value;
}

Constant read_unary(Tokens& tokens) {
  if (tokens.kind() != Tokens::Kind::mark)
    return tokens.take_if("WARP_SZ") ? of_integer(32, false) : take_literal(tokens);
  const Tokens::Level level(tokens);
  if (tokens.take_if('+')) return read_unary(tokens);
  if (tokens.take_if('-')) return negative(read_unary(tokens));
  if (tokens.take_if('!')) return of_truth(integer_of(tokens, read_unary(tokens)) == 0);
  if (tokens.take_if('~')) return of_integer(~integer_of(tokens, read_unary(tokens)), true);
  if (!tokens.take_if('(')) tokens.refuse_instead_of("a value");
  if (tokens.peek() == ".s64" || tokens.peek() == ".u64") {
    const bool is_unsigned = tokens.take() == ".u64";
    tokens.expect(')');
    return of_integer(integer_of(tokens, read_unary(tokens)), is_unsigned);
  }
  const Constant inner = read_constant(tokens);
  tokens.expect(')');
  return inner;
}

/// Applies to `left` the operators that follow it, while they have at least this precedence.
Constant read_binary(Tokens& tokens, Constant left, int lowest) {
  for (int found = precedence_in_view(tokens); found >= lowest;
       found = precedence_in_view(tokens)) {
    const std::string_view mark = tokens.take();
    const Constant right = read_binary(tokens, read_unary(tokens), found + 1);
    left = combine(tokens, mark, left, right);
  }
  return left;
}

}  // namespace

double Constant::as_double() const {
  if (kind == Operand::Kind::float64) return std::bit_cast<double>(bits);
  if (kind == Operand::Kind::float32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return is_unsigned ? static_cast<double>(bits) : static_cast<double>(static_cast<int64_t>(bits));
}

bool at_name(const Tokens& tokens) {
  return tokens.kind() == Tokens::Kind::word && tokens.peek() != "WARP_SZ";
}

Constant read_constant(Tokens& tokens) {
  const Constant first = read_binary(tokens, read_unary(tokens), 1);
  if (!tokens.take_if('?')) return first;
  const Tokens::Level level(tokens);
  const Constant if_true = read_constant(tokens);
  tokens.expect(':');
  const Constant if_false = read_constant(tokens);
  Constant chosen = integer_of(tokens, first) != 0 ? if_true : if_false;
  chosen.is_unsigned = if_true.is_unsigned || if_false.is_unsigned;
  return chosen;
}

uint64_t read_offset(Tokens& tokens) {
  if (!tokens.at('+') && !tokens.at('-')) return 0;
  if (tokens.take_if('+')) return integer_of(tokens, read_constant(tokens));
  return integer_of(tokens, read_binary(tokens, {}, additive_precedence));
}

uint64_t read_count(Tokens& tokens, uint64_t limit, std::string_view things) {
  const uint64_t count = integer_of(tokens, read_constant(tokens));
  tokens.check_limit(count, limit, things);
  return count;
}

uint32_t read_literal(Tokens& tokens) {
  const Tokens before = tokens;
  const Constant literal = take_literal(tokens);
  if (!literal.is_integer() || literal.bits > UINT32_MAX)
    before.refuse_instead_of("an integer that fits 32 bits");
  return static_cast<uint32_t>(literal.bits);
}

}  // namespace kp::ptx
