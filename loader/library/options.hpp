#pragma once

#include <kernport/kernport.h>

#include <span>

#include "support/process.hpp"

namespace kp {

using Options = std::span<const kp_build_option>;

/// The `kernport` command's words for the options of a source; or for those of what is built
/// already, which `label` names. Each fails with an ArgumentError for any other option.
Strings source_flags(Options options);
Strings image_flags(Options options, const std::string& label);

}  // namespace kp
