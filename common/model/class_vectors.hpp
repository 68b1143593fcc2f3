#pragma once

#include <optional>

#include "model/type.hpp"

/// The vectors and matrices of GLM and Eigen, which are classes in C++ and arrays to Kernport.
namespace kp {

bool is_class_vector(const Type& type);

/// For a RECORD that gives such a type by its fields, x to w or the one that holds its storage: the
/// same value as a LIST, whose items go into `items`. None if the record is anything else.
std::optional<kp_value> class_vector_as_list(const Type& type, const kp_value& record,
                                             std::vector<kp_value>& items);

}  // namespace kp
