#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kp::checking {

/// A source's text, with its code and its comments told apart. Lines count from 1, and one that
/// the file lacks is empty.
class SourceFile {
 public:
  explicit SourceFile(std::string text);

  [[nodiscard]] std::string_view line(uint32_t number) const { return part(text_, number); }
  /// The line, with spaces for all but its comments.
  [[nodiscard]] std::string_view comments(uint32_t number) const { return part(comments_, number); }
  /// The line, with spaces for its comments and literals.
  [[nodiscard]] std::string_view code(uint32_t number) const { return part(code_, number); }
  /// The code of all lines up to the end of this one.
  [[nodiscard]] std::string_view code_through(uint32_t number) const;

 private:
  [[nodiscard]] std::string_view part(const std::string& whole, uint32_t number) const;

  std::string text_;
  std::string code_;
  std::string comments_;
  std::vector<size_t> starts_;  ///< of each line, and last one past the text's end
};

/// Whether a character may be part of a C++ name or number.
bool is_in_word(char character);

}  // namespace kp::checking
