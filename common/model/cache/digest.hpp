#pragma once

#include "support/file.hpp"
#include "support/process.hpp"

namespace kp {

/// 36 characters that stand for the bytes.
std::string digest(std::string_view bytes);
std::string digest(const Strings& words);

/// What stat says of a file, which changes whenever the file does. "" if there is no such file.
std::string stamp(const fs::path& path);

}  // namespace kp
