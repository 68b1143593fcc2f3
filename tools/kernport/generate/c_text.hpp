#pragma once

#include <string>
#include <string_view>

namespace kp {

/// A string literal of C and C++ that has just these bytes.
std::string c_literal(std::string_view text);

/// A C++ name in letters, digits and underscores: "ns::scale<unsigned int, -4>" gives
/// "ns__scale__unsigned_int__minus_4". The names of direct stubs are made so, and must not change.
std::string identifier_of(std::string_view name);

}  // namespace kp
