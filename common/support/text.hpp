#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

/// Whether the C string is that name. For a short one, this is quicker than a call of strcmp.
inline bool is_name(const char* text, const std::string& name) {
  const char* own = name.c_str();
  for (; *own != '\0' && *own == *text; ++own) ++text;
  return *own == *text;
}

/// "1 argument", "2 arguments".
std::string counted(uint64_t count, std::string_view noun);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The pieces between any of the `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

std::string without_spaces(std::string_view text);

std::string_view trim(std::string_view text);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// The number of single-character edits between two words.
size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace kp
