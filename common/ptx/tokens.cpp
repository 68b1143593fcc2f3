#include "ptx/tokens.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "support/error.hpp"

namespace kp::ptx {
namespace {

/// A set of characters.
class Characters {
 public:
  constexpr explicit Characters(std::string_view members) {
    for (const char member : members) has_[static_cast<uint8_t>(member)] = true;
  }
  bool operator()(char c) const { return has_[static_cast<uint8_t>(c)]; }

 private:
  std::array<bool, 256> has_{};
};

constexpr Characters is_digit("0123456789");
constexpr Characters is_octal("01234567");
constexpr Characters is_blank(" \t\r\n\f\v");
constexpr Characters is_word_part(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
constexpr Characters matters_in_block("{}\"/\n");

}  // namespace

Tokens::Tokens(std::string_view text, uint32_t first_line)
    : next_(text.data()), end_(text.data() + text.size()), line_(first_line) {
  advance();
}

/// Also passes a preprocessor's line marker, and the `@@DWARF` line of old compilers.
bool Tokens::pass_comment() {
  const char first = *next_;
  if (first != '/' && first != '#' && first != '@') return false;
  const std::string_view rest(next_, end_);
  if (rest.starts_with("/*")) {
    const size_t close = rest.find("*/", 2);
    if (close == std::string_view::npos) refuse_truncated();
    line_ += static_cast<uint32_t>(std::count(next_, next_ + close, '\n'));
    next_ += close + 2;
    return true;
  }
  if (!rest.starts_with("//") && !rest.starts_with("@@") && !rest.starts_with("#line") &&
      !(rest.starts_with("# ") && is_digit(ahead(2))))
    return false;
  next_ += std::min(rest.find('\n'), rest.size());
  return true;
}

void Tokens::pass_word() { next_ = std::find_if_not(next_, end_, std::cref(is_word_part)); }

void Tokens::pass_number() {
  const char* const start = next_;
  pass_word();
  if (ahead(0) == '.') {
    ++next_;
    pass_word();
  }
  const bool has_signed_exponent =
      (ahead(0) == '+' || ahead(0) == '-') && (next_[-1] == 'e' || next_[-1] == 'E') &&
      std::all_of(start, next_ - 1, [](char c) { return is_digit(c) || c == '.'; });
  if (has_signed_exponent) {
    ++next_;
    pass_word();
  }
}

void Tokens::pass_string() {
  for (++next_; ahead(0) != '"'; ++next_) {
    if (ahead(0) == '\\') ++next_;
    if (next_ == end_) refuse_truncated();
    if (*next_ == '\n') ++line_;
  }
  ++next_;
}

void Tokens::pass_mark() {
  const char first = *next_++;
  const char second = ahead(0);
  const bool compares = first == '<' || first == '>' || first == '=';
  if (second == '=' ? compares || first == '!'
                    : second == first && (compares || first == '&' || first == '|'))
    ++next_;
}

void Tokens::advance() {
  do {
    for (; next_ != end_ && is_blank(*next_); ++next_) line_ += *next_ == '\n' ? 1 : 0;
  } while (next_ != end_ && pass_comment());
  const char* const start = next_;
  const char first = ahead(0);
  if (next_ == end_) {
    kind_ = Kind::end;
  } else if (is_digit(first)) {
    kind_ = Kind::number;
    pass_number();
  } else if (is_word_part(first) || (first == '%' && is_word_part(ahead(1)))) {
    kind_ = Kind::word;
    ++next_;
    pass_word();
  } else if (first == '.' && is_word_part(ahead(1))) {
    kind_ = Kind::directive;
    ++next_;
    for (pass_word(); ahead(0) == ':' && ahead(1) == ':'; pass_word()) next_ += 2;
  } else if (first == '"') {
    kind_ = Kind::string;
    pass_string();
  } else {
    kind_ = Kind::mark;
    pass_mark();
  }
  token_ = {start, next_};
}

std::string_view Tokens::take() {
  if (kind_ == Kind::end) refuse_truncated();
  const std::string_view taken = token_;
  advance();
  return taken;
}

std::string_view Tokens::take(Kind kind, std::string_view what) {
  if (kind_ != kind) refuse_instead_of(what);
  return take();
}

bool Tokens::take_if(char mark) {
  if (!at(mark)) return false;
  advance();
  return true;
}

bool Tokens::take_if(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Tokens::expect(char mark) {
  if (!take_if(mark)) refuse_instead_of(fmt::format("'{}'", mark));
}

std::string_view Tokens::take_number() {
  if (kind_ == Kind::directive && is_digit(token_[1])) {
    next_ = token_.data();
    pass_number();
    token_ = {token_.data(), next_};
    kind_ = Kind::number;
  }
  return take(Kind::number, "a value");
}

std::string Tokens::take_string() {
  const std::string_view quoted = take(Kind::string, "a string");
  std::string text;
  for (size_t index = 1; index + 1 < quoted.size();) {
    const bool escaped = quoted[index] == '\\';
    index += escaped ? 1 : 0;
    if (escaped && is_octal(quoted[index])) {
      int code = 0;
      for (const size_t stop = index + 3; index < stop && is_octal(quoted[index]); ++index)
        code = code * 8 + (quoted[index] - '0');
      text += static_cast<char>(code);
    } else {
      text += quoted[index++];
    }
  }
  return text;
}

std::string_view Tokens::take_block() {
  if (!at('{')) refuse_instead_of("'{'");
  const char* const start = token_.data();
  for (size_t open = 1; open > 0;) {
    next_ = std::find_if(next_, end_, std::cref(matters_in_block));
    if (next_ == end_) refuse_truncated();
    const char found = *next_;
    if (found == '"') {
      pass_string();
    } else if (found != '/' || !pass_comment()) {
      ++next_;
      line_ += found == '\n' ? 1 : 0;
      open = open + (found == '{' ? 1 : 0) - (found == '}' ? 1 : 0);
    }
  }
  const std::string_view block(start, next_);
  advance();
  return block;
}

void Tokens::skip_statement() {
  while (!take_if(';')) {
    if (at('}')) refuse_instead_of("';'");
    at('{') ? take_block() : take();
  }
}

void Tokens::refuse(std::string_view reason) const {
  fail(KP_LIBRARY_ERROR, "in line {} of its PTX, {}", line_, reason);
}

void Tokens::refuse_instead_of(std::string_view expected) const {
  if (kind_ == Kind::end) refuse_truncated();
  std::string found(token_.substr(0, 60));
  std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
  refuse(fmt::format("{} was expected, not '{}'", expected, found));
}

void Tokens::refuse_past(uint64_t limit, std::string_view things) const {
  refuse(fmt::format("there are more than {} {}, which is the limit", limit, things));
}

void Tokens::refuse_truncated() const {
  fail(KP_LIBRARY_ERROR, "its PTX is truncated, in line {}", line_);
}

}  // namespace kp::ptx
