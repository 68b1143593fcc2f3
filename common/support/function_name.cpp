#include "support/function_name.hpp"

#include <charconv>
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

std::string without_static_prefix(const std::string& symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (!symbol.starts_with(prefix)) return symbol;
  size_t length = 0;
  const char* end =
      std::from_chars(&symbol[prefix.size()], symbol.data() + symbol.size(), length).ptr;
  const auto start = static_cast<size_t>(end - symbol.data()) + 2;
  return length < symbol.size() && start + length < symbol.size() ? symbol.substr(start + length)
                                                                  : symbol;
}

}  // namespace kp
