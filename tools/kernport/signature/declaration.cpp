#include "signature/declaration.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "signature/toolkit_types.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

bool is_name_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == ':' || c < 0;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// A name is one token, with its namespaces and template arguments. Words that change nothing for
/// a caller are left out.
Strings tokens_of(std::string_view text) {
  Strings tokens;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    size_t end = 0;
    for (int depth = 0;
         end < text.size() && (depth > 0 || is_name_part(text[end]) || text[end] == '<'); ++end)
      depth += static_cast<int>(text[end] == '<') - static_cast<int>(text[end] == '>');
    const std::string_view token = text.substr(0, std::max<size_t>(end, 1));
    text.remove_prefix(token.size());
    if (!is_one_of(token, {"volatile", "restrict", "__restrict", "__restrict__", "struct", "class",
                           "enum", "union", "static", "__device__", "__constant__", "__managed__",
                           "__grid_constant__", ";"}))
      tokens.emplace_back(token);
  }
  return tokens;
}

bool is_integer_word(std::string_view word) {
  return is_one_of(word, {"signed", "unsigned", "char", "short", "int", "long"});
}

SharedType integer_type(const Strings& words) {
  const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  const bool plain_char = words == Strings{"char"};
  const bool is_signed = plain_char ? std::is_signed_v<char> : !has("unsigned");
  const uint64_t size = has("char") ? 1 : has("short") ? 2 : has("long") ? 8 : 4;
  return share({is_signed ? KP_TYPE_SIGNED : KP_TYPE_UNSIGNED, size});
}

SharedType named_type(const std::string& name) {
  static const std::map<std::string, TypeInfo> known{{"void", {}},
                                                     {"bool", {KP_TYPE_BOOL, 1}},
                                                     {"float", {KP_TYPE_FLOAT, 4}},
                                                     {"double", {KP_TYPE_FLOAT, 8}},
                                                     {"int8_t", {KP_TYPE_SIGNED, 1}},
                                                     {"int16_t", {KP_TYPE_SIGNED, 2}},
                                                     {"int32_t", {KP_TYPE_SIGNED, 4}},
                                                     {"int64_t", {KP_TYPE_SIGNED, 8}},
                                                     {"intptr_t", {KP_TYPE_SIGNED, 8}},
                                                     {"ptrdiff_t", {KP_TYPE_SIGNED, 8}},
                                                     {"uint8_t", {KP_TYPE_UNSIGNED, 1}},
                                                     {"uint16_t", {KP_TYPE_UNSIGNED, 2}},
                                                     {"uint32_t", {KP_TYPE_UNSIGNED, 4}},
                                                     {"uint64_t", {KP_TYPE_UNSIGNED, 8}},
                                                     {"uintptr_t", {KP_TYPE_UNSIGNED, 8}},
                                                     {"size_t", {KP_TYPE_UNSIGNED, 8}},
                                                     {"char16_t", {KP_TYPE_UNSIGNED, 2}},
                                                     {"char32_t", {KP_TYPE_UNSIGNED, 4}}};
  const auto found = known.find(name.starts_with("std::") ? name.substr(5) : name);
  if (found != known.end()) return share(found->second);
  const SharedType toolkit = toolkit_type(name);
  return toolkit ? toolkit : share({.kind = KP_TYPE_NAMED, .name = name});
}

class Parser {
 public:
  explicit Parser(const std::string& text) : tokens_(tokens_of(text)) {}

  ParameterInfo read() {
    read_base();
    read_pointers();
    const bool grouped = take("(");  // as in float (*rows)[4]
    const size_t outer = grouped ? count_stars() : 0;
    if (is_name_part(peek()[0])) info_.name = tokens_[next_++];
    if (grouped && (outer == 0 || !take(")"))) info_.type = nullptr;
    if (grouped) info_.spelling += " (" + std::string(outer, '*') + ")";
    read_extents();
    for (size_t i = 0; i < outer; ++i) point();
    if (next_ < tokens_.size()) info_.type = nullptr;
    return info_;
  }

 private:
  [[nodiscard]] std::string peek() const { return next_ < tokens_.size() ? tokens_[next_] : " "; }

  bool take(std::string_view token) {
    const bool there = peek() == token;
    next_ += there ? 1 : 0;
    return there;
  }

  size_t count_stars() {
    size_t count = 0;
    while (take("*")) ++count;
    return count;
  }

  void read_base() {
    Strings words;
    for (;; ++next_) {
      if (peek() == "const") {
        info_.is_const = true;
      } else if (words.empty() ? is_name_part(peek()[0])
                               : is_integer_word(words[0]) && is_integer_word(peek())) {
        words.push_back(peek());
      } else {
        break;
      }
    }
    if (words.empty()) return;
    info_.type = is_integer_word(words[0]) ? integer_type(words) : named_type(words[0]);
    info_.spelling = (info_.is_const ? "const " : "") + join(words, " ");
    // These would be taken for a long or an int with a name.
    if (is_one_of(peek(), {"double", "float", "__int128"})) info_.type = nullptr;
  }

  void point() {
    if (info_.type)
      info_.type = share({KP_TYPE_POINTER, sizeof(void*), info_.is_const, info_.type});
    info_.is_const = false;
  }

  void read_pointers() {
    while (take("*")) {
      point();
      info_.is_const = take("const");
      info_.spelling += info_.is_const ? "* const" : "*";
    }
  }

  void read_extents() {
    if (!take("[")) return;
    uint32_t extent = 0;
    const std::string digits = peek();
    const char* end = digits.data() + digits.size();
    const bool given = std::from_chars(digits.data(), end, extent).ptr == end && extent > 0;
    next_ += given ? 1 : 0;
    info_.spelling += given ? "[" + digits + "]" : "[]";
    if (!take("]")) info_.type = nullptr;
    read_extents();
    if (info_.type)
      info_.type = share({KP_TYPE_ARRAY, extent * info_.type->size, false, info_.type});
  }

  Strings tokens_;
  size_t next_ = 0;
  ParameterInfo info_;
};

/// An array of unknown size can only be pointed into.
bool is_sized(const TypeInfo& type) {
  return (type.kind != KP_TYPE_ARRAY || type.size > 0) &&
         (!type.element || is_sized(*type.element));
}

ParameterInfo checked(ParameterInfo info) {
  if (info.type && !is_sized(*info.type)) info.type = nullptr;
  return info;
}

ParameterInfo read_parameter(const std::string& text) {
  ParameterInfo info = Parser(text).read();
  if (info.type && info.type->kind == KP_TYPE_ARRAY && info.type->name.empty()) {
    info.type = share({KP_TYPE_POINTER, sizeof(void*), info.is_const, info.type->element});
    const size_t open = info.spelling.find('[');
    const size_t length = info.spelling.find(']') + 1 - open;
    info.spelling.replace(open, length, open + length == info.spelling.size() ? "*" : " (*)");
  }
  if (!info.type) return {"", std::string(trim(text))};
  return checked(info);
}

}  // namespace

ParameterInfo read_declaration(const std::string& text) { return checked(Parser(text).read()); }

std::vector<ParameterInfo> read_parameters(const std::string& list) {
  std::vector<ParameterInfo> parameters;
  const std::string inner(trim(list.substr(1, list.rfind(')') - 1)));
  if (inner.empty() || inner == "void") return parameters;
  std::string text;
  int depth = 0;
  for (const char c : inner + ",") {
    depth += static_cast<int>(c == '(' || c == '<') - static_cast<int>(c == ')' || c == '>');
    if (c == ',' && depth == 0) {
      parameters.push_back(read_parameter(std::exchange(text, "")));
    } else {
      text += c;
    }
  }
  return parameters;
}

}  // namespace kp
