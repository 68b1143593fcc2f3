#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/type.hpp"

/// The names of a template's instances.
///
/// One is either as C++ has it, "scale<float, 4>", or a *call* that leaves the deduction to the
/// compiler: "scale<4>(float*, =double, n: _)?". There a pointer is an array, "=" comes before a
/// number's type, and "_" tells nothing.
namespace kp {

inline bool is_call_name(std::string_view name) { return name.ends_with(")?"); }

/// A library lists a template as a kernel that cannot run, with this and its parameters as an
/// alias.
inline constexpr std::string_view template_keyword = "template <";

/// The items of a list, whose own commas are inside brackets.
std::vector<std::string> split_list(std::string_view text);
/// The items between the first "<" and the last ">".
std::vector<std::string> template_items(std::string_view name);

/// As C++ spells it.
std::string cpp_name(const Type& type);
/// The #include lines for the toolkit's number types in such names.
std::string includes_for(const std::vector<std::string>& instances);

}  // namespace kp
