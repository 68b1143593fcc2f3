#pragma once

#include "signature/model.hpp"

/// Reads C++ declarations, as a user or the demangler writes them. A type that is neither built in
/// nor the toolkit's is a KP_TYPE_NAMED of size 0. One that cannot be read is null.
namespace kp {

/// Such as "const float* a", "float (*)[4]" or "int counts[8]". An array stays an array.
ParameterInfo read_declaration(const std::string& text);

/// Such as "(const float* a, int)".
std::vector<ParameterInfo> read_parameters(const std::string& list);

}  // namespace kp
