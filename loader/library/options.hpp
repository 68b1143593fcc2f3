#pragma once

#include <kernport/kernport.h>

#include <span>

#include "model/cache/recipe.hpp"

namespace kp {

using Options = std::span<const kp_build_option>;

/// Fails with an ArgumentError for an option that is not a source's.
BuildOptions source_options(Options options);
/// The `kernport` command's words for them, less the sources.
Strings source_flags(const BuildOptions& options);

/// Its words for the options of what is built already, which `label` names. Fails with an
/// ArgumentError for any other option.
Strings image_flags(Options options, const std::string& label);

}  // namespace kp
