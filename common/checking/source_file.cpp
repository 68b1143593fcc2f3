#include "checking/source_file.hpp"

#include <algorithm>
#include <cctype>

namespace kp::checking {
namespace {

size_t end_after(std::string_view text, size_t from, std::string_view closer) {
  const size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

/// The end of the comment that starts at `at`; `at` if none does.
size_t comment_end(std::string_view text, size_t at) {
  if (text.substr(at, 2) == "//") return end_after(text, at, "\n");
  return text.substr(at, 2) == "/*" ? end_after(text, at + 2, "*/") : at;
}

bool follows_number(std::string_view text, size_t at) {
  size_t start = at;
  while (start > 0 && (is_in_word(text[start - 1]) || text[start - 1] == '\'')) --start;
  return start < at && std::isdigit(static_cast<unsigned char>(text[start])) != 0;
}

/// The same for a string or a character. A quote in a number separates its digits.
size_t literal_end(std::string_view text, size_t at) {
  const char quote = text[at];
  if (quote != '"' && (quote != '\'' || follows_number(text, at))) return at;
  if (quote == '"' && at > 0 && text[at - 1] == 'R') {
    const std::string tag(text.substr(at + 1, text.find('(', at) - at - 1));
    return end_after(text, at, ")" + tag + '"');
  }
  for (++at; at < text.size() && text[at] != quote && text[at] != '\n'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

}  // namespace

bool is_in_word(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

SourceFile::SourceFile(std::string text)
    : text_(std::move(text)), code_(text_.size(), ' '), comments_(code_), starts_{0} {
  for (size_t at = 0; at < text_.size();) {
    if (const size_t end = comment_end(text_, at); end > at) {
      comments_.replace(at, end - at, text_, at, end - at);
      at = end;
    } else if (const size_t after = literal_end(text_, at); after > at) {
      at = after;
    } else {
      code_[at] = text_[at];
      ++at;
    }
  }
  for (size_t at = 0; at < text_.size(); ++at) {
    if (text_[at] != '\n') continue;
    code_[at] = '\n';
    starts_.push_back(at + 1);
  }
  starts_.push_back(text_.size() + 1);
}

std::string_view SourceFile::part(const std::string& whole, uint32_t number) const {
  if (number == 0 || number >= starts_.size()) return {};
  const size_t start = starts_[number - 1];
  return std::string_view(whole).substr(start, starts_[number] - 1 - start);
}

std::string_view SourceFile::code_through(uint32_t number) const {
  if (number == 0 || number >= starts_.size()) return {};
  return std::string_view(code_).substr(0, starts_[number] - 1);
}

}  // namespace kp::checking
