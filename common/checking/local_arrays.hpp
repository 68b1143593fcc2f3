#pragma once

#include "checking/source_file.hpp"

namespace kp::checking {

/// What the engine calls any of them, since PTX has no names for them.
inline constexpr std::string_view unnamed_local_array = "a local array";

/// The local array that a line indexes; empty unless the text leaves no doubt which it is.
std::string local_array_at(const SourceFile& file, uint32_t line);

}  // namespace kp::checking
