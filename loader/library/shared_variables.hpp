#pragma once

#include <shared_mutex>

#include "library/build.hpp"

/// An instance of a template that is built on demand is a library of its own, with its own copy of
/// each device variable. Its launches take the variables' values from the first build that has
/// them, and put back what they change.
namespace kp {

/// Held alone by such a launch, and jointly while a GPU launch that may use a variable is queued.
using VariableLock = std::shared_ptr<std::shared_mutex>;

/// The builds that were loaded before an instance's, as they serve a device; the oldest first.
using EarlierBuilds = std::function<std::vector<std::shared_ptr<Build>>(Device&)>;

/// Each comes before any kernel of the build is found.
void lend_variables(Build& build, const VariableLock& lock);
void borrow_variables(Build& instance, const VariableLock& lock, const EarlierBuilds& earlier);

}  // namespace kp
