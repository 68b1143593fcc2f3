#pragma once

#include "signature/debug_info.hpp"

/// What NVRTC's output does not tell, read from the text of the user's files. It shows no
/// preprocessed source.
namespace kp {

/// NVRTC gives every constant an address on the device, also one that is not declared for it.
/// `source` is the file that debug information calls "<source>".
bool is_host_constant(const DebugEntity& variable, const fs::path& source);

/// Whether every static of that symbol's own name is const. False if the files show none.
bool is_const_static(const std::set<std::string>& files, const std::string& symbol);

bool has_default_arguments(const std::set<std::string>& files,
                           const std::vector<KernelInfo>& entries);

}  // namespace kp
