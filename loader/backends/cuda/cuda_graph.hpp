#pragma once

#include "backends/cuda/context.hpp"
#include "device/device.hpp"

namespace kp {

/// Makes a CUDA graph of the nodes. It adds them one by one, where a capture would be ruined by
/// any thread that waited for the device meanwhile.
Replay compile_cuda_graph(Device& device, Context& context, const std::vector<Node>& nodes);

}  // namespace kp
