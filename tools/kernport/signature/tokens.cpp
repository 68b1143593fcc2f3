#include "signature/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "support/file.hpp"
#include "toolchain/preprocessed.hpp"

namespace kp {
namespace {

bool is_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

size_t quoted_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n')
    at += text[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, text.size());
}

size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  if (!is_word(text[0])) return 1;
  const bool number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  size_t at = 1;
  while (at < text.size() &&
         (is_word(text[at]) || (number && (text[at] == '\'' || text[at] == '.'))))
    ++at;
  const std::string_view word = text.substr(0, at);
  const bool raw = word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
  if (!raw || !text.substr(at).starts_with('"')) return at;
  const std::string end = ")" + std::string(text.substr(at + 1, text.find('(', at) - at - 1)) + '"';
  return std::min(text.find(end, at), text.size() - end.size()) + end.size();
}

/// With the lines that continue it.
size_t directive_length(std::string_view text) {
  size_t end = text.find('\n');
  while (end != std::string_view::npos &&
         (text.substr(0, end).ends_with('\\') || text.substr(0, end).ends_with("\\\r")))
    end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

}  // namespace

Tokens::Tokens(std::string_view source,
               const std::function<std::string(const std::string&)>& user_file) {
  std::map<std::string, const std::string*> known;
  const std::string* file = nullptr;  // null in a file that is not the user's
  int line = 0;
  for (bool line_start = true; !source.empty();) {
    size_t length = 1;
    if (source[0] == '\n') {
      ++line;
    } else if ((line_start && source[0] == '#') || !file) {
      length = directive_length(source);
      if (const auto marker = LineMarker::parse(source.substr(0, length))) {
        const auto [entry, added] = known.try_emplace(marker->file);
        if (added) entry->second = &files_.emplace_back(user_file(marker->file));
        file = entry->second->empty() ? nullptr : entry->second;
        line = marker->line - 1;
      }
    } else if (source.starts_with("//")) {
      length = std::min(source.find('\n'), source.size());
    } else if (source.starts_with("/*")) {
      length = std::min(source.find("*/", 2), source.size() - 2) + 2;
    } else if (std::isspace(static_cast<unsigned char>(source[0])) == 0) {
      length = token_length(source);
      tokens_.push_back({source.substr(0, length), file, line});
      line += static_cast<int>(std::ranges::count(tokens_.back().text, '\n'));
    }
    line_start = source[0] == '\n' || (line_start && (source[0] == ' ' || source[0] == '\t'));
    source.remove_prefix(length);
  }
}

std::string marked_text(const std::string& file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string text = read_file(file);
  return "# 1 \"source\"\n" + text.substr(text.starts_with(byte_order_mark) ? 3 : 0);
}

bool Tokens::match(size_t index, std::initializer_list<std::string_view> texts) const {
  return std::ranges::all_of(texts,
                             [&](std::string_view text) { return (*this)[index++] == text; });
}

size_t Tokens::closer(size_t index) const {
  for (int depth = 0; index < size(); ++index) {
    const std::string_view text = (*this)[index];
    if (text == "(" || text == "[" || text == "{") ++depth;
    if (text == ")" || text == "]" || text == "}") --depth;
    if (depth == 0) break;
  }
  return index;
}

}  // namespace kp
