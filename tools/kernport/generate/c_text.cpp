#include "generate/c_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kp {

std::string c_literal(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"') out += '\\';
    const bool plain = c >= ' ' && c <= '~' && c != '\\' && c != '?';
    out += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return out + "\"";
}

std::string identifier_of(std::string_view name) {
  std::string out;
  size_t underscores = 0;  // owed before the next word
  const auto separate = [&](size_t count) { underscores = std::max(underscores, count); };
  const auto add = [&](const std::string& text) {
    out += std::string(out.empty() ? 0 : underscores, '_') + text;
    underscores = 0;
  };
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '_') {
      add({c});
    } else if (c == ' ') {
      separate(1);
    } else if (std::string_view(":<>,()[]{}").find(c) != std::string_view::npos) {
      separate(2);
    } else if (c == '*' || c == '&' || c == '-') {
      separate(1);
      add(c == '*' ? "ptr" : c == '&' ? "ref" : "minus");
      separate(1);
    } else {
      add(fmt::format("x{:02x}", byte));
    }
  }
  return out;
}

}  // namespace kp
