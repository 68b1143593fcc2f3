#include "toolchain/macros.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kp {
namespace {

bool is_for_system_headers(std::string_view macro) {
  macro.remove_prefix(2);
  return macro.starts_with('_') || macro.starts_with("CUDA_") || macro.starts_with("NDEBUG");
}

}  // namespace

Strings macro_flags(const Strings& macros) {
  Strings flags;
  std::ranges::copy_if(macros, std::back_inserter(flags), is_for_system_headers);
  return flags;
}

std::string macro_directives(const Strings& macros) {
  std::string text = "#line 1 \"<defines>\"\n";
  for (const std::string& macro : macros) {
    if (is_for_system_headers(macro)) continue;
    const size_t equals = std::min(macro.find('='), macro.size());
    text += fmt::format("#undef {}\n", macro.substr(2, macro.find_first_of("=(") - 2));
    if (macro.starts_with("-U")) continue;
    // The empty line ends a value that ends in a backslash.
    text += fmt::format("#define {} {}\n\n", macro.substr(2, equals - 2),
                        equals < macro.size() ? macro.substr(equals + 1) : "1");
  }
  return text;
}

}  // namespace kp
