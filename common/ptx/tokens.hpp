#pragma once

#include <boost/noncopyable.hpp>
#include <string>
#include <string_view>

#include "ptx/limits.hpp"

namespace kp::ptx {

/// The tokens of a text, with one of them in view. It is cheap to copy, to look further ahead.
class Tokens {
 public:
  enum class Kind : uint8_t {
    end,
    word,       ///< `ld`, `%r1`, `$L__BB0_1`, `_`
    directive,  ///< `.reg`, `.2d`, `.L2::128B`
    number,
    string,  ///< with its quotes
    mark     ///< `{`, `<<`
  };

  /// Counts as one level of nesting while it exists.
  class Level : boost::noncopyable {
   public:
    explicit Level(Tokens& tokens) : tokens_(tokens) {
      tokens.check_limit(++tokens.depth_, max_nesting, "levels of nesting");
    }
    ~Level() { --tokens_.depth_; }

   private:
    Tokens& tokens_;
  };

  Tokens(std::string_view text, uint32_t first_line);

  [[nodiscard]] Kind kind() const { return kind_; }
  /// Empty at the end.
  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] bool at(char mark) const { return token_.size() == 1 && token_[0] == mark; }
  [[nodiscard]] uint32_t line() const { return line_; }

  std::string_view take();
  /// `what` describes the token for the error, if it is of another kind.
  std::string_view take(Kind kind, std::string_view what);
  bool take_if(char mark);
  bool take_if(std::string_view token);
  void expect(char mark);
  /// A number, also one such as `.5` that is in view as a directive.
  std::string_view take_number();
  /// A string, without its quotes and escapes.
  std::string take_string();
  /// From the `{` in view to its `}`, without splitting it into tokens.
  std::string_view take_block();
  /// Up to and with the next `;`.
  void skip_statement();

  /// Each fails with a LibraryError that names the line.
  [[noreturn]] void refuse(std::string_view reason) const;
  [[noreturn]] void refuse_instead_of(std::string_view expected) const;
  void check_limit(uint64_t count, uint64_t limit, std::string_view things) const {
    if (count > limit) refuse_past(limit, things);
  }

 private:
  [[noreturn]] void refuse_past(uint64_t limit, std::string_view things) const;
  [[noreturn]] void refuse_truncated() const;
  [[nodiscard]] char ahead(size_t count) const {
    return count < static_cast<size_t>(end_ - next_) ? next_[count] : '\0';
  }
  void advance();
  bool pass_comment();
  void pass_word();
  void pass_number();
  void pass_string();
  void pass_mark();

  const char* next_;  ///< just after the token in view
  const char* end_;
  std::string_view token_;
  Kind kind_ = Kind::end;
  uint32_t line_;
  uint32_t depth_ = 0;
};

}  // namespace kp::ptx
