#include "model/extent_expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr size_t longest_expression = 200;

class ExpressionReader {
 public:
  ExpressionReader(std::string_view text, std::vector<std::string>& names)
      : whole_(text), rest_(text), names_(names) {}

  std::vector<ExtentExpression::Step> read() {
    if (whole_.size() > longest_expression)
      fail(KP_ARGUMENT_ERROR, "an expression has more than {} characters", longest_expression);
    sum();
    if (!rest_.empty()) refuse();
    return std::move(steps_);
  }

 private:
  [[noreturn]] void refuse() const {
    fail(KP_ARGUMENT_ERROR,
         "cannot read \"{}\". It may have names, integers, + - * / %, brackets, cdiv, min and max.",
         whole_);
  }

  /// The next character, if it is one of these; else 0.
  char take(std::string_view wanted) {
    rest_ = trim(rest_);
    if (rest_.empty() || wanted.find(rest_[0]) == std::string_view::npos) return 0;
    const char found = rest_[0];
    rest_.remove_prefix(found == '/' && rest_.starts_with("//") ? 2 : 1);
    return found;
  }
  void expect(std::string_view wanted) {
    if (take(wanted) == 0) refuse();
  }

  void sum() {
    product();
    while (const char sign = take("+-")) {
      product();
      steps_.push_back({sign});
    }
  }

  void product() {
    factor();
    while (const char sign = take("*/%")) {
      factor();
      steps_.push_back({sign});
    }
  }

  void factor() {
    if (take("(") != 0) {
      sum();
      return expect(")");
    }
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word));
    rest_.remove_prefix(word.size());
    if (word.empty()) refuse();
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) return number(word);
    if (take("(") != 0) return function(word);
    if (std::ranges::count(names_, word) == 0) names_.push_back(word);
    steps_.push_back({'$', std::ranges::find(names_, word) - names_.begin()});
  }

  void number(const std::string& word) {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || *end != '\0') refuse();
    steps_.push_back({'#', value});
  }

  void function(const std::string& name) {
    if (name != "cdiv" && name != "min" && name != "max") refuse();
    sum();
    expect(",");
    sum();
    expect(")");
    steps_.push_back({name == "cdiv" ? 'c' : name == "min" ? '<' : '>'});
  }

  std::string_view whole_;
  std::string_view rest_;
  std::vector<std::string>& names_;
  std::vector<ExtentExpression::Step> steps_;
};

/// False if it has no value.
bool apply_step(char kind, int64_t& left, int64_t right) {
  switch (kind) {
    case '+': return !__builtin_add_overflow(left, right, &left);
    case '-': return !__builtin_sub_overflow(left, right, &left);
    case '*': return !__builtin_mul_overflow(left, right, &left);
    case '<': left = std::min(left, right); return true;
    case '>': left = std::max(left, right); return true;
    default: break;
  }
  if (right <= 0 || left < 0) return false;
  left = kind == '%' ? left % right : left / right + (kind == 'c' && left % right != 0 ? 1 : 0);
  return true;
}

}  // namespace

ExtentExpression::ExtentExpression(std::string_view text, std::vector<std::string>& names)
    : text_(trim(text)), steps_(ExpressionReader(text_, names).read()), last_(steps_.back()) {}

int64_t ExtentExpression::compute(std::span<const int64_t> values) const {
  std::array<int64_t, longest_expression> stack;
  size_t depth = 0;
  for (const auto [kind, value] : steps_) {
    if (kind == '#' || kind == '$') {
      stack[depth++] = kind == '#' ? value : values[static_cast<size_t>(value)];
    } else if (--depth; !apply_step(kind, stack[depth - 1], stack[depth])) {
      fail(KP_ARGUMENT_ERROR, "{} overflows, or divides by 0 or with a negative number", text_);
    }
  }
  return stack[0];
}

}  // namespace kp
