#pragma once

#include "backends/cpu/engine/arithmetic/operands.hpp"

/// The instructions of each file. An integer and a float instruction may have the same name.
namespace kp::engine::arithmetic {

std::span<const NamedLowering> integer_lowerings();
std::span<const NamedLowering> bit_lowerings();
std::span<const NamedLowering> logic_lowerings();
std::span<const NamedLowering> video_lowerings();
std::span<const NamedLowering> float_lowerings();
void lower_conversion(Form& form, Builder& builder);

}  // namespace kp::engine::arithmetic
