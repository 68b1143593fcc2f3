#pragma once

#include <boost/noncopyable.hpp>
#include <optional>
#include <span>
#include <string>

#include "model/launch_limits.hpp"

/// Device code, as a device sees it.
namespace kp {

/// What a library's GPU code was built for and with. Either may be empty.
struct Provenance {
  std::string architectures;  ///< such as "sm_90 compute_90"
  std::string toolkit;
};

/// A kernel that is ready on one device.
struct ReadyKernel {
  void* function = nullptr;
  Limits limits;
  uint32_t best_block = 0;
  uint32_t local_memory = 0;
  uint32_t constant_memory = 0;
};

/// PTX, a cubin or a fatbin that is loaded on one device. Each look-up fails with a LibraryError
/// unless the driver finds the symbol, with the sizes that were read from the image.
class Module : boost::noncopyable {
 public:
  virtual ~Module() = default;

  /// On the CPU: why a kernel or a variable cannot be used there, or none if it can.
  virtual std::optional<std::string> obstacle(const std::string& /*symbol*/) {
    return std::nullopt;
  }
  virtual ReadyKernel kernel(const std::string& symbol, std::span<const size_t> parameter_sizes,
                             uint32_t launch_bounds) = 0;
  virtual void* variable(const std::string& symbol, size_t size) = 0;
};

}  // namespace kp
