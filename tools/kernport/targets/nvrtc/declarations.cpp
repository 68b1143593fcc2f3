#include "targets/nvrtc/declarations.hpp"

#include <algorithm>

#include "model/names.hpp"
#include "signature/default_arguments.hpp"
#include "signature/names.hpp"

namespace kp {
namespace {

std::string own_name(const std::string& symbol) {
  const std::string name = demangle(symbol);
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

bool is_host_constant(const DebugEntity& variable, const fs::path& source) {
  if (!variable.result.is_const) return false;
  const std::string text =
      read_file(fs::is_regular_file(variable.file) ? fs::path(variable.file) : source);
  size_t line = 0;
  for (int number = 1; number < variable.line; ++number) line = text.find('\n', line) + 1;
  const size_t name = text.find(own_name(variable.symbol), line);
  const size_t start = text.find_last_of(";}", name) + 1;
  const std::string_view head = std::string_view(text).substr(start, name - start);
  return head.find("__device__") == std::string_view::npos &&
         head.find("__constant__") == std::string_view::npos;
}

bool is_const_static(const std::set<std::string>& files, const std::string& symbol) {
  const std::string name = own_name(symbol);
  bool found = false;
  for (const std::string& file : files) {
    const std::string text = marked_text(file);
    const Tokens tokens(text, std::identity());
    bool is_static = false;  // these two are of the declaration so far
    bool is_const = false;
    for (size_t at = 0; at < tokens.size(); ++at) {
      const std::string_view token = tokens[at];
      if (token == name && is_static && !is_const) return false;
      found = found || (token == name && is_static);
      const bool ends = token == ";" || token == "{" || token == "}";
      is_static = token == "static" || (is_static && !ends);
      is_const = token == "const" || token == "constexpr" ||
                 (is_const && !ends && token != "*" && token != ">");
    }
  }
  return found;
}

bool has_default_arguments(const std::set<std::string>& files,
                           const std::vector<KernelInfo>& entries) {
  std::set<std::string> names;
  for (const KernelInfo& entry : entries) names.emplace(stem(entry.name));
  return std::ranges::any_of(files, [&](const std::string& file) {
    const std::string text = marked_text(file);
    return !find_default_arguments(Tokens(text, std::identity()), names).empty();
  });
}

}  // namespace kp
