#pragma once

#include "ptx/syntax.hpp"
#include "ptx/tokens.hpp"

namespace kp::ptx {

/// Each takes its directive, if that is in view.
std::optional<Linkage> take_linkage(Tokens& tokens);
std::optional<Space> take_state_space(Tokens& tokens);

/// Takes `.attribute(...)`, if that is in view, and tells whether it has `.managed`.
bool take_attributes(Tokens& tokens);

/// Reads a parameter, from its state space on. One of an opaque type has no elements.
Variable read_parameter(Tokens& tokens);

/// Reads from after the state space, up to and with the `;`. An opaque type gives no variable.
std::vector<Variable> read_variables(Tokens& tokens, Space space, Linkage linkage);

}  // namespace kp::ptx
