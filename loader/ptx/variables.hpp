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

/// Reads the declarations of a module or of a body.
class VariableReader {
 public:
  VariableReader(Tokens& tokens, uint64_t most_padding)
      : tokens_(tokens), most_padding_(most_padding) {}

  /// Reads from after the state space, up to and with the `;`. An opaque type gives no variable.
  std::vector<Variable> read(Space space, Linkage linkage);

 private:
  /// The length of each dimension, outermost first, with that of a vector last.
  using Shape = std::vector<uint64_t>;

  uint64_t read_row(Variable& variable, const Shape& shape, size_t dimension, uint64_t offset);
  void read_value(Variable& variable, uint64_t offset);

  Tokens& tokens_;
  uint64_t most_padding_;
  uint64_t padding_ = 0;
};

}  // namespace kp::ptx
