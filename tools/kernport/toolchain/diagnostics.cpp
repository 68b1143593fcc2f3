#include "toolchain/diagnostics.hpp"

#include <charconv>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/preprocessed.hpp"

namespace kp {
namespace {

constexpr size_t npos = std::string_view::npos;

std::optional<int> number(std::string_view text) {
  int value = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), value);
  return parsed.ec == std::errc() && parsed.ptr == text.end() ? std::optional(value) : std::nullopt;
}

/// Reads nvcc's "file(12)", or g++'s "file:12:5" and "file:12".
Place read_place(std::string_view text) {
  if (const size_t open = text.rfind('('); text.ends_with(')') && open != npos) {
    const auto line = number(text.substr(open + 1, text.size() - open - 2));
    return {std::string(text.substr(0, open)), line.value_or(0)};
  }
  int line = 0;
  for (int field = 0; field < 2; ++field) {
    const size_t colon = text.rfind(':');
    const auto value = colon == npos ? std::nullopt : number(text.substr(colon + 1));
    if (!value) break;
    line = *value;
    text = text.substr(0, colon);
  }
  return {std::string(text), line};
}

}  // namespace

std::vector<Diagnostic> read_errors(std::string_view output) {
  std::vector<Diagnostic> errors;
  std::vector<Place> required_from;  // g++ gives these before the error, nvcc after it
  for_each_line(output, [&](std::string_view line) {
    if (line.starts_with(' ')) {
      constexpr std::string_view at_line = " at line ";
      const size_t at = line.rfind(at_line);
      const size_t of = at == npos ? npos : line.find(" of ", at);
      if (of == npos || errors.empty()) return;
      const auto value = number(line.substr(at + at_line.size(), of - at - at_line.size()));
      errors.back().places.push_back({std::string(line.substr(of + 4)), value.value_or(0)});
    } else if (const size_t at = std::min(line.find(": error"), line.find(": fatal error"));
               at != npos) {
      const size_t text = line.find(": ", at + 1);
      errors.push_back({std::string(text == npos ? line : line.substr(text + 2)), required_from});
      errors.back().places.insert(errors.back().places.begin(), read_place(line.substr(0, at)));
    } else if (const size_t from = line.find(":   required "); from != npos) {
      required_from.push_back(read_place(line.substr(0, from)));
    } else if (line.find(": In ") != npos || line.ends_with(": At global scope:")) {
      required_from.clear();
    }
  });
  return errors;
}

std::string tidy_output(const fs::path& generated, std::string_view output) {
  std::string kept;
  for_each_line(output, [&](std::string_view line) {
    const bool noise = line.find("detected in the compilation of") != npos ||
                       line.find("from " + generated.string()) != npos;
    if (!noise) (kept += line) += '\n';
  });
  return std::string(trim(kept));
}

void fail_to_compile(const std::string& source, const fs::path& generated,
                     std::string_view output) {
  fail(KP_COMPILE_ERROR, "cannot compile {}:\n{}", source, tidy_output(generated, output));
}

}  // namespace kp
