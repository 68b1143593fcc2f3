#pragma once

#include <string_view>

#include "library/revision.hpp"
#include "model/names.hpp"

namespace kp {

/// The kernels that a C++ name stands for. Template arguments and parameter types narrow it, and
/// may have an instance built or a declaration applied. Fails with a NotFoundError that lists the
/// near names.
std::unique_ptr<Overloads> look_up(const std::shared_ptr<BuildSet>& builds, const std::string& name,
                                   const std::string& label);

/// Whether look_up would build for that name.
bool needs_instance(BuildSet& builds, const std::string& name);
/// Builds all of those in one go.
std::vector<std::unique_ptr<Overloads>> build_instances(const std::shared_ptr<BuildSet>& builds,
                                                        const Strings& names,
                                                        const std::string& label);

}  // namespace kp
