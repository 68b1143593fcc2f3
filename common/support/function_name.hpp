#pragma once

#include <optional>
#include <string>

namespace kp {

/// A function's name and parameter list, as code in its own file could write them.
struct FunctionName {
  std::string name;        ///< such as "ns::scale<float, 4>"
  std::string parameters;  ///< such as "(float*, float)"; empty if they are too many to tell
};

/// Drops what comes before the name, such as a return type. None if there is no parameter list.
std::optional<FunctionName> split_function(const std::string& text);

/// Relocatable device code puts "__nv_static_N_", N characters and "_" before a static's symbol.
std::string without_static_prefix(const std::string& symbol);

}  // namespace kp
