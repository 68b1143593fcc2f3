#pragma once

#include "signature/model.hpp"
#include "signature/tokens.hpp"

namespace kp {

/// The declarations with default arguments of the functions that have one of these unqualified
/// names. No debug information has them.
std::vector<DefaultArguments> find_default_arguments(const Tokens& tokens,
                                                     const std::set<std::string>& names);

/// The definitions of templates of kernels, in the same form.
std::vector<DefaultArguments> find_kernel_templates(const Tokens& tokens);

/// Gives each function of the unit those that may be its own: the compiler tells overloads apart.
void add_default_arguments(Unit& unit, std::string_view preprocessed, const Workspace& workspace);

}  // namespace kp
