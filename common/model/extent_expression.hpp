#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kp {

/// Integers and names, with + - * / %, brackets, cdiv, min and max.
class ExtentExpression {
 public:
  /// A step, in postfix order: '#' is a number and '$' the index of a name. The others are
  /// operators, with 'c' for cdiv, '<' for min and '>' for max.
  struct Step {
    char kind;
    int64_t value = 0;
  };

  /// Adds its new names to `names`. Fails with an ArgumentError.
  ExtentExpression(std::string_view text, std::vector<std::string>& names);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  /// The index of the name that is all of it; else none.
  [[nodiscard]] std::optional<size_t> bare_name() const {
    if (last_.kind != '$') return std::nullopt;
    return static_cast<size_t>(last_.value);
  }
  /// `values` has one for each name. Fails with an ArgumentError if it overflows or divides by 0.
  [[nodiscard]] int64_t value(std::span<const int64_t> values) const {
    if (last_.kind == '$') return values[static_cast<size_t>(last_.value)];
    return last_.kind == '#' ? last_.value : compute(values);
  }

 private:
  [[nodiscard]] int64_t compute(std::span<const int64_t> values) const;

  std::string text_;
  std::vector<Step> steps_;
  Step last_;  ///< an operator, unless it is the only step
};

}  // namespace kp
