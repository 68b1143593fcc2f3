#pragma once

#include <optional>
#include <string>

#include "support/function_name.hpp"

namespace kp {

/// Any symbol, as C++ would write it.
std::string demangle(const std::string& symbol);

/// Such as "next()::calls", for the symbol of a function's static variable; none for another
/// symbol. It is the same from every compiler, and tells two of one name in a function apart.
std::optional<std::string> local_static_name(const std::string& symbol);

/// None if the symbol is not mangled.
std::optional<FunctionName> demangle_function(const std::string& symbol);

}  // namespace kp
