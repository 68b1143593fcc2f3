#pragma once

#include <array>

#include "cuda/driver.hpp"
#include "device/device.hpp"

/// Kernport's work in CUDA's terms, for streams and graphs alike.
namespace kp {

class LaunchAttributes {
 public:
  explicit LaunchAttributes(const kp_launch& launch) {
    if (rarely((launch.flags & KP_LAUNCH_GRID_SYNC) != 0)) {
      items_[count_++] = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {.cooperative = 1}};
    }
    if (rarely(launch.cluster[0] != 0)) {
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

/// As kp_host::launch_cuda.
[[gnu::hot]] inline int32_t launch_plainly(const kp_launch* launch, void** arguments) {
  LaunchAttributes attributes(*launch);
  const CUlaunchConfig config{
      launch->grid[0],    launch->grid[1],  launch->grid[2], launch->block[0],
      launch->block[1],   launch->block[2], launch->shared,  static_cast<CUstream>(launch->stream),
      attributes.begin(), attributes.size()};
  return static_cast<int32_t>(
      Driver::get().launch(&config, static_cast<CUfunction>(launch->function), arguments, nullptr));
}

/// All of a launch but its stream and its attributes.
inline CUDA_KERNEL_NODE_PARAMS describe_kernel(const kp_launch& launch, void** arguments) {
  return {static_cast<CUfunction>(launch.function),
          launch.grid[0],
          launch.grid[1],
          launch.grid[2],
          launch.block[0],
          launch.block[1],
          launch.block[2],
          launch.shared,
          arguments};
}

/// Fills in a CUDA_MEMCPY3D, or a CUDA_MEMCPY3D_PEER but for its contexts.
template <class Parameters>
Parameters describe_copy(const Transfer& transfer) {
  Parameters copy{};  // NOLINT(bugprone-invalid-enum-default-initialization): both are set below
  const auto describe = [&](const Transfer::Side& side, CUmemorytype& type, CUarray& array,
                            CUdeviceptr& address, size_t& pitch, size_t& rows) {
    type = side.is_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
    if (side.is_array) {
      array = reinterpret_cast<CUarray>(side.address);
      return;
    }
    address = device_address(side.address);
    if (transfer.is_flat()) return;  // a pitch has a limit, and one row needs none
    pitch = side.pitch;
    rows = side.rows;
  };
  describe(transfer.to, copy.dstMemoryType, copy.dstArray, copy.dstDevice, copy.dstPitch,
           copy.dstHeight);
  describe(transfer.from, copy.srcMemoryType, copy.srcArray, copy.srcDevice, copy.srcPitch,
           copy.srcHeight);
  copy.WidthInBytes = transfer.width;
  copy.Height = transfer.rows;
  copy.Depth = transfer.slices;
  return copy;
}

}  // namespace kp
