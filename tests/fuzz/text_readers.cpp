#include <algorithm>

#include "model/cache/recipe.hpp"
#include "readers.hpp"
#include "signature/declaration.hpp"
#include "signature/default_arguments.hpp"
#include "signature/names.hpp"
#include "support/text.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/preprocessed.hpp"

using namespace kp;

namespace {

void read_source(const std::string& text) {
  const std::string source = "# 1 \"a.cu\"\n" + text;
  const Tokens tokens(source, std::identity());
  std::set<std::string> names;
  for (size_t at = 0; at < tokens.size(); ++at) names.emplace(tokens[at]);
  for (const DefaultArguments& found : find_default_arguments(tokens, names))
    fuzz::require(found.values.size() == found.parameters.size(), "each parameter has its value");
}

void read_options(const std::string& text) {
  static const std::string source = fs::path(__FILE__).parent_path() / "mutate.cpp";
  const Recipe recipe({.sources = {source}, .nvcc_flags = split(text, "\n")});
  fuzz::require(
      std::ranges::all_of(recipe.nvcc_flags + recipe.code_flags + recipe.libraries, is_shell_plain),
      "nothing for nvcc means anything to a shell");
}

}  // namespace

/// The first character chooses the reader.
bool fuzz::read_text(std::string bytes) {
  const char kind = bytes.empty() ? '\0' : bytes[0];
  const std::string text = bytes.erase(0, 1);
  return accepts([&] {
    switch (kind) {
      case 'd': read_declaration(text); break;
      case 'f':
        if (const auto name = split_function(text)) read_parameters(name->parameters);
        break;
      case 'e':
        read_errors(text);
        tidy_output("unit.cu", text);
        break;
      case 'm': LineMarker::parse(text); break;
      case 'o': read_options(text); break;
      default: read_source(text);
    }
  });
}
