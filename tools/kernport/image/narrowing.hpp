#pragma once

#include "signature/model.hpp"

/// An image's table, its PTX, its mangled names, its debug information and the user each tell some
/// of a type. These put that together.
namespace kp {

/// A parameter or variable of which only the table or the PTX has told.
ParameterInfo size_only(const SharedType& type);

/// Whether `claim` can describe what is `known`.
bool agrees(const ParameterInfo& known, const ParameterInfo& claim);

/// Takes from `claim` whatever tells more, if it agrees.
void narrow(ParameterInfo& known, const ParameterInfo& claim);

/// The same for a list that may have lost some, as DWARF loses an unused struct.
void narrow(std::vector<ParameterInfo>& known, const std::vector<ParameterInfo>& claims);

}  // namespace kp
