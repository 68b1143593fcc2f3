#pragma once

#include "launch/call.hpp"
#include "library/build.hpp"

namespace kp {

struct Timing {
  Size3 block;
  double seconds;
};

/// Times the candidates on scratch copies, and plans `call`, whose frame holds `arguments`, with
/// the fastest that gives the right result.
std::vector<Timing> tune(Call& call, std::span<const kp_value> arguments,
                         const kp_launch_options& options, const kp_tuning& tuning, Stream& stream);

}  // namespace kp
