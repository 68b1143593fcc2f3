#pragma once

#include <optional>
#include <string>

namespace kp {

/// A function's name and parameter list, as code in its own file could write them.
struct FunctionName {
  std::string name;        ///< such as "ns::scale<float, 4>"
  std::string parameters;  ///< such as "(float*, float)"
};

/// None if the symbol is not mangled.
std::optional<FunctionName> demangle_function(const std::string& symbol);

/// Any symbol, for a message.
std::string demangle(const std::string& symbol);

}  // namespace kp
