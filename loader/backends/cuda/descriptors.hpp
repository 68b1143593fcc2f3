#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <array>

#include "device/device.hpp"

/// Kernport's work in CUDA's terms, for streams and graphs alike.
namespace kp {

class LaunchAttributes {
 public:
  explicit LaunchAttributes(const kp_launch& launch) {
    if ((launch.flags & KP_LAUNCH_GRID_SYNC) != 0) {
      items_[count_++] = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {.cooperative = 1}};
    }
    if (launch.cluster[0] != 0) {
      items_[count_++] = {
          CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
          {},
          {.clusterDim = {launch.cluster[0], launch.cluster[1], launch.cluster[2]}}};
    }
  }

  CUlaunchAttribute* begin() { return items_.data(); }
  CUlaunchAttribute* end() { return begin() + count_; }
  [[nodiscard]] unsigned size() const { return count_; }

 private:
  std::array<CUlaunchAttribute, 2> items_;
  unsigned count_ = 0;
};

/// Fills in a cudaMemcpy3DParms or a cudaMemcpy3DPeerParms.
template <class Parameters>
Parameters describe_copy(const Transfer& transfer) {
  Parameters parameters{};
  const auto describe = [&](const Transfer::Side& side, cudaArray_t& array, cudaPitchedPtr& rows) {
    if (side.is_array) {
      array = reinterpret_cast<cudaArray_t>(side.address);
    } else {
      rows = {side.address, side.pitch, transfer.width, side.rows};
    }
  };
  describe(transfer.to, parameters.dstArray, parameters.dstPtr);
  describe(transfer.from, parameters.srcArray, parameters.srcPtr);
  const size_t unit = transfer.to.is_array || transfer.from.is_array ? transfer.texel_size : 1;
  parameters.extent = {transfer.width / unit, transfer.rows, transfer.slices};
  if constexpr (requires { parameters.kind; }) parameters.kind = cudaMemcpyDefault;
  return parameters;
}

}  // namespace kp
