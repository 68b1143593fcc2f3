#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

struct Token {
  std::string_view text;  ///< inside the preprocessed source
  const std::string* file;
  int line;
};

/// The tokens of a preprocessed source that come from the user's files. A word, a number and a
/// literal are one token each; any other character is a token by itself. It also takes a file's own
/// text from marked_text, and leaves out comments and directives.
class Tokens {
 public:
  /// `user_file` gives the user's path for a name in a line marker, or "" if it is not theirs.
  Tokens(std::string_view source, const std::function<std::string(const std::string&)>& user_file);

  [[nodiscard]] size_t size() const { return tokens_.size(); }
  [[nodiscard]] const Token& at(size_t index) const { return tokens_.at(index); }
  /// A token's text; "" before the start and past the end.
  std::string_view operator[](size_t index) const {
    return index < size() ? tokens_[index].text : "";
  }

  /// Whether the tokens from `index` on are these.
  [[nodiscard]] bool match(size_t index, std::initializer_list<std::string_view> texts) const;
  /// The bracket that closes the (, [ or { at `index`; size() if there is none.
  [[nodiscard]] size_t closer(size_t index) const;

 private:
  std::deque<std::string> files_;
  std::vector<Token> tokens_;
};

std::string marked_text(const std::string& file);

}  // namespace kp
