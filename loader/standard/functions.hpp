#pragma once

#include <kernport/kernport.h>

#include <span>

namespace kp {

/// As kp_std_call.
void call_standard(const char* name, std::span<const kp_value> arguments, uint32_t flags,
                   kp_value& result);

}  // namespace kp
