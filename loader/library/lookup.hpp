#pragma once

#include <string_view>

#include "library/edition.hpp"

namespace kp {

/// "ns::scale<float>" gives "scale".
std::string_view stem(std::string_view name);

/// The kernels that a C++ name stands for. Template arguments and parameter types narrow it, and
/// may have an instance built or a declaration applied. Fails with a NotFoundError that lists the
/// near names.
std::unique_ptr<Found> look_up(const std::shared_ptr<Versions>& versions, const std::string& name,
                               const std::string& label);

}  // namespace kp
