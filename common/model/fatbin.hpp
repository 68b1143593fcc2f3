#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

/// A container of PTX and cubins of one module. NVIDIA does not document its layout; this is what
/// CUDA 13 writes.
struct Fatbin {
  struct Item {
    bool is_ptx;
    std::string architecture;  ///< such as "sm_90" or "compute_90"
    std::string_view stored;
    uint64_t flags;
    uint64_t size;  ///< once unpacked

    /// Its PTX or cubin.
    [[nodiscard]] std::string unpack() const;
  };

  /// Reads the one at the start of `bytes`, which must outlive this. Fails with a LibraryError if
  /// it is broken.
  explicit Fatbin(std::string_view bytes);

  /// The PTX that suits the CPU device best: the latest for compute_80 or earlier, or else the
  /// earliest. Empty if it has none.
  [[nodiscard]] std::string ptx_for_cpu() const;

  size_t size = 0;
  std::vector<Item> items;
};

/// Where a module is in a code image.
struct ModuleRange {
  size_t offset;
  size_t size;
};

}  // namespace kp
