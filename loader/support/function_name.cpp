#include "support/function_name.hpp"

namespace kp {
namespace {

/// The last place before `end` that is outside all brackets and holds `wanted`.
size_t last_outside_brackets(const std::string& text, size_t end, char wanted) {
  int depth = 0;
  for (size_t at = end; at-- > 0;) {
    if (text[at] == ')' || text[at] == '>') ++depth;
    if (text[at] == '(' || text[at] == '<') --depth;
    if (depth == 0 && text[at] == wanted) return at;
  }
  return std::string::npos;
}

}  // namespace

std::optional<FunctionName> split_function(const std::string& text) {
  const size_t open = last_outside_brackets(text, text.size(), '(');
  if (open == std::string::npos) return std::nullopt;
  const size_t end = text.find_last_not_of(' ', open - 1) + 1;
  const size_t start = last_outside_brackets(text, end, ' ') + 1;
  return FunctionName{text.substr(start, end - start), text.substr(open)};
}

}  // namespace kp
