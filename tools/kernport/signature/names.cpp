#include "signature/names.hpp"

#include <boost/core/demangle.hpp>
#include <regex>

#include "model/cache/programs.hpp"
#include "model/format_limits.hpp"
#include "support/function_name.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// The C++ library refuses a longer symbol, to guard its stack.
constexpr size_t longest_symbol = 1024;

/// The symbol itself if that fails.
std::string by_cxxfilt(const std::string& symbol, const Strings& flags = {}) {
  const auto program =
      symbol.size() <= limits::name_length ? find_program("c++filt") : std::nullopt;
  if (!program) return symbol;
  const ProcessResult result =
      run_process(Strings{*program, "--no-recurse-limit", "--no-verbose", symbol} + flags);
  return result.status == 0 ? std::string(trim(result.output)) : symbol;
}

std::string as_written(const std::string& demangled) {
  // Some inline namespaces are named after the file or the architecture, so they vary.
  static const std::regex tag(R"(\[abi:\w+\]|\b(_INTERNAL_\w+|THRUST_\w+_NS|CUB_\d\w+)::)");
  // A function as a template argument comes with its parameters, as C++ would not write it.
  static const std::regex function(R"(&\(([\w:]+)\([^()]*\)\))");
  const std::string text = replace_all(demangled, "(anonymous namespace)::", "");
  return std::regex_replace(std::regex_replace(text, tag, ""), function, "&$1");
}

}  // namespace

std::string demangle(const std::string& symbol) {
  // A short plain name such as "f" would be taken for a type.
  if (!symbol.starts_with("_Z")) return symbol;
  return as_written(symbol.size() <= longest_symbol ? boost::core::demangle(symbol.c_str())
                                                    : by_cxxfilt(symbol));
}

std::optional<FunctionName> demangle_function(const std::string& symbol) {
  if (const std::string plain = without_static_prefix(symbol); plain != symbol)
    return demangle_function(plain);
  const std::string text = demangle(symbol);
  if (text != symbol || !symbol.starts_with("_Z") || symbol.size() < longest_symbol / 2)
    return split_function(text);
  // No demangler prints a thousand parameters.
  const std::string name = by_cxxfilt(symbol, {"--no-params"});
  return name == symbol ? std::nullopt : std::optional(FunctionName{as_written(name), ""});
}

std::optional<std::string> local_static_name(const std::string& symbol) {
  const std::string plain = without_static_prefix(symbol);
  if (!plain.starts_with("_ZZ")) return std::nullopt;
  const std::string name = demangle(plain);
  const std::string own = name.substr(name.rfind(':') + 1);
  const size_t at = symbol.rfind(own);
  return name + (at == std::string::npos ? "" : symbol.substr(at + own.size()));
}

}  // namespace kp
