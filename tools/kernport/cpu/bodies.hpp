#pragma once

#include "cpu/tokens.hpp"

namespace kp {

/// The braces of a function's body, as token indices.
struct Body {
  size_t open;
  size_t close;
};

/// The bodies of the functions that are not inside another, in order. This goes by brackets and a
/// few keywords, and only decides how much code a construct that the CPU lacks takes with it.
std::vector<Body> find_bodies(const Tokens& tokens);

}  // namespace kp
