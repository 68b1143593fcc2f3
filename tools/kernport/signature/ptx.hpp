#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace kp {

/// What a kernel's `.entry` directive says.
struct PtxEntry {
  size_t parameter_count = 0;
  uint32_t max_threads = 0;
};

struct PtxModule {
  /// Reads PTX as nvcc lays it out, one directive or parameter to a line.
  explicit PtxModule(std::string_view text);

  std::string toolkit_version;
  std::map<std::string, PtxEntry> entries;  ///< by symbol
};

}  // namespace kp
